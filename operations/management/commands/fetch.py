from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from accounts import commands
from inference import program_process, programs, store
from operations.server import parts
from operations.server.preparation import Part, Preparation

PROGRAMS = {"PostgreSQL": programs.POSTGRESQL, "Tesseract": programs.TESSERACT, "Asciidoctor": programs.ASCIIDOCTOR}


class Command(commands.Command):
    help = (
        "Download the models and programs for a machine without a network. There, set RAG_CACHE_DIR to a copy of "
        "FOLDER. In a clone, scripts/fetch.sh adds the Python packages."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="what it already holds is not fetched again")

    def handle(self, *, folder: Path, **_: Any) -> None:
        folder = folder.resolve()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CommandError(f"Cannot create {folder}: {error.strerror}.") from error
        models = parts.models(cache_dir=folder)
        with Preparation(self.warn) as preparation:
            preparation.finish([*models, *(_packed(*named, folder) for named in PROGRAMS.items())])
        for model in models:
            if settings.RAG_INFERENCE == "torch" or not store.Manifest.load(model.folder).onnx:
                self.warn(f"{model.label}: it runs on torch, from original weights that are not in {folder}.")
        self.say(f"All is in {folder}. Copy it to the other machine, and set RAG_CACHE_DIR to it there.")


def _packed(label: str, program: programs.Program, folder: Path) -> Part:
    packages = programs.packages_of(program.name, folder)
    fetch = partial(program_process.run, "pack", program, folder)
    return Part(label, packages, packages.exists, fetch, takes_a_lane=False)
