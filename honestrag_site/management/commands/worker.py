import os
import signal
from typing import Any

from django.core.management.base import CommandParser

from accounts import commands
from documents.parser_process import when_orphaned
from honestrag_site import background


class Command(commands.Command):
    help = "Run the task queue and watch the folders. `serve` starts one of these itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--with-parent", action="store_true", help="stop when the process that started it does")

    def handle(self, *, with_parent: bool, **_: Any) -> None:
        if with_parent:
            when_orphaned(lambda: os.kill(os.getpid(), signal.SIGTERM))
        background.work()
