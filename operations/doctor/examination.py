"""Run every check. It migrates and downloads nothing, repairs only if asked, and one fault never hides the others."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from documents import outages
from inference.errors import SetupError
from operations.database import connections
from operations.doctor import cluster, data, machine, mail, services, slack
from operations.doctor.findings import Finding, Findings


def examine(*, deep: bool = False, repair: bool = False) -> Iterator[tuple[str, Finding]]:
    with ExitStack() as stack:
        opening = list(_guarded(partial(_open, stack)))
        yield from (("database", finding) for finding in opening)
        usable = opening[0].state == "ok"
        checks: list[tuple[str, Callable[[], Findings], bool]] = [
            ("worker", services.worker, True),
            ("models", services.models, True),
            ("gate", services.gate_fit, True),
            ("ocr", services.ocr_engine, False),
            ("llm", services.llm, False),
            ("mail", mail.server, True),
            ("slack", slack.bot, True),
            ("storage", machine.storage, False),
            ("disk", machine.disks, False),
            ("cluster", partial(cluster.examine, repair=repair), True),
            ("index", data.index, True),
            ("originals", partial(data.originals, deep=deep), True),
            ("documents", data.documents, True),
            ("sources", data.sources, True),
            ("backups", data.backups, True),
        ]
        for name, check, needs_database in checks:
            if needs_database and not usable:
                yield name, Finding("skipped", "It needs the database.")
            else:
                yield from ((name, finding) for finding in _guarded(check))


def _open(stack: ExitStack) -> Findings:
    stack.enter_context(connections.opened())
    yield from data.database()


def _guarded(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except outages.SearchUnavailable as error:
        yield Finding("problem", f"The search cluster is not available. {error.reason}")
    except SetupError as error:  # it names its own fix
        yield Finding("problem", str(error))
    except Exception as error:
        outage = outages.behind(error)
        cause = outage.detail if outage else f"The check failed with {type(error).__name__}: {error}"
        yield Finding("problem", cause, "Correct that, and run `honestrag doctor` again.")
