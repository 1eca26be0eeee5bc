"""The `honestrag` command: Django's management commands, with the database made ready around them."""

import gc
import os
import signal
import sys
from contextlib import ExitStack, nullcontext
from importlib import import_module
from types import ModuleType
from typing import NoReturn

import django
from django.core.management import execute_from_command_line

from documents import outages
from honestrag_site import environment, usage
from inference.errors import NeedsTorch, SetupError, TooLong
from operations import datadir
from operations.bench import throwaway
from operations.database import connections, schema
from operations.database.connections import connect as connect
from operations.database.schema import MIGRATION_LOCK as MIGRATION_LOCK
from operations.logs import setup as logs

WITHOUT_DATABASE = {"help", "version", "--version", "check", "fetch", "measure_checks"}
ON_THE_DATA_AS_IT_IS = {"adopt", "backup", "restore", "health", "migrate", "makemigrations", "showmigrations"}
OPEN_IT_THEMSELVES = {"doctor", "serve", "web"}  # to report a failure, or to show progress meanwhile
SERVICES = {"serve", "web", "worker"}
STORING = {*SERVICES, "ingest", "sources"}
ASKING = {"ask", "query", "search"}


def main() -> None:
    gc.set_threshold(50_000)  # at the default of 700, garbage collection slows start-up and frees almost nothing
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "honestrag_site.settings")
    # Unwind on SIGTERM as on Ctrl-C, so that whatever was started is stopped.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        with throwaway.data_folder() if sys.argv[1:2] == ["bench"] else nullcontext():
            run(["honestrag", *sys.argv[1:]])
    except outages.SearchUnavailable as error:
        _fail(f"{error} {error.reason}")
    except NeedsTorch as error:
        _start_again_with_torch()
        _fail(str(error))
    except (SetupError, TooLong) as error:
        _fail(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `honestrag doctor | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if outage := outages.behind(error):
            _fail(f"{outage.detail} `honestrag doctor` says more.")
        raise


def _start_again_with_torch() -> None:
    """If ./start.sh started this server, it takes its place again and installs torch, once."""
    if (launcher := os.environ.get("HONESTRAG_LAUNCHER")) and not os.environ.get("HONESTRAG_EXTRA"):
        print("The chosen models need torch. Starting again with it ...", file=sys.stderr, flush=True)
        os.execve(launcher, [launcher, *sys.argv[2:]], os.environ | {"HONESTRAG_EXTRA": "torch"})


def _fail(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(1)


def run(argv: list[str]) -> None:
    command = argv[1] if len(argv) > 1 else "help"
    needs_database = _needs_database(command, argv)
    if needs_database:
        datadir.create(environment.data_dir(), environment.cache_dir())
    django.setup()
    if argv[1:] in usage.ASKED_FOR:
        print(usage.overview())
        return
    with ExitStack() as stack:
        if needs_database and command in SERVICES:
            logs.capture_the_rest()
        if needs_database and command not in OPEN_IT_THEMSELVES:
            stack.enter_context(connections.opened())
            if command not in ON_THE_DATA_AS_IT_IS and not (command == "worker" and "--check" in argv):
                stores = command in STORING and "--with-parent" not in argv  # else the parent has checked
                _loaded("database.upgrade").open_installation(needs_originals=stores)
                if command != "backend":
                    _loaded("server.startup").follow_backend_setting(as_service=command in SERVICES)
                if command in ASKING:
                    _loaded("server.startup").wait_for_first_scan()
                stack.enter_context(_loaded("metrics.counting").shared())
            elif command == "migrate" and not {"--plan", "--check"} & set(argv):
                to_a_target = any(not word.startswith("-") for word in argv[2:])
                stack.enter_context(_loaded("database.upgrade").prepared(anyway=to_a_target))
            elif command == "backup":
                schema.refuse_newer()
        execute_from_command_line(argv)


def _needs_database(command: str, argv: list[str]) -> bool:
    elsewhere = command == "mcp" and any(argument.startswith("--url") for argument in argv)
    only_checks = command == "restore" and "--check" in argv
    return not (command in WITHOUT_DATABASE or elsewhere or only_checks or {"-h", "--help"} & set(argv))


def migrate() -> None:
    _loaded("database.upgrade").migrate()


def _loaded(name: str) -> ModuleType:
    """A module that needs the models, and so cannot be imported before Django is set up."""
    return import_module(f"operations.{name}")
