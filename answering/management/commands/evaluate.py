from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from answering.evaluation import beir, calibration, grid, judging, options, running, runs, tables
from answering.evaluation.runs import Run
from answering.evaluation.tracking import Tracker
from answering.models import Evaluation
from answering.results import Format

LISTED = 50


class Command(options.Command):
    help = "Measure search and answers on labelled questions about ingested documents, and store the run."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        kind = parser.add_mutually_exclusive_group()
        kind.add_argument("--format", choices=get_args(Format), default="quotes", help="(default: quotes)")
        kind.add_argument("--retrieval-only", action="store_true", help="search, and answer nothing")
        add("--judge", choices=list(judging.JUDGES), help="add faithfulness, relevancy, context precision and recall")
        axes = ", ".join(grid.AXES)
        add("--grid", action="append", default=[], metavar="AXIS[=A,B]", help=f"try every combination of: {axes}")
        add("--mlflow", metavar="STORE", help="also log settings and figures to this MLflow server or folder")
        add("--experiment", default="honestrag", help="in MLflow (default: honestrag)")
        add("--write-corpus", type=Path, metavar="FOLDER", help="only write a BEIR set's documents here, for ingest")
        add("--list", action="store_true", help="only list the latest stored runs")

    def handle(self, **given: Any) -> None:
        if given["list"]:
            return self._list(as_json=given["json"])
        if given["write_corpus"]:
            return self._write_corpus(given["sources"], given["write_corpus"])
        self.check_choices(given, [given["format"]])
        if given["judge"] == "llm" and not settings.RAG_LLM_BASE_URL:
            raise CommandError("--judge llm needs RAG_LLM_BASE_URL and RAG_LLM_MODEL. --judge entailment needs none.")
        if given["stored"] and (given["judge"] or given["grid"]):
            raise CommandError("--run shows a run as it was stored. For --judge or --grid, name the questions.")
        tracker = Tracker(given["mlflow"], given["experiment"]) if given["mlflow"] else None
        done = [runs.find(prefix) for prefix in given["stored"]] or self._evaluate(given)
        self._print(done, as_json=given["json"])
        self.write_files(done, given)
        if tracker:
            for run in done:
                self.warn(f"Logged {run.record.short_id} to MLflow as {tracker.log(run.record)}.")

    def _evaluate(self, given: dict[str, Any]) -> list[Run]:
        variants, questions = grid.variants(given["grid"]), self.questions(given)
        if given["retrieval_only"]:
            questions = replace(questions, items=[item for item in questions.items if item.case.answerable])
            if not questions.items:
                raise CommandError("--retrieval-only needs answerable questions, and there are none.")
        for warning in calibration.staleness():
            self.warn(warning)
        done = []
        with closing(grid.with_indexes(variants, questions)) as trials:
            for variant, index in trials:
                plan = running.Plan(
                    index, variant, None if given["retrieval_only"] else given["format"], given["judge"]
                )
                done.append(running.evaluate(questions, plan, given["name"]))
                self.warn(f"Stored run {done[-1].record.short_id}: {done[-1].record.name}")
        return done

    def _print(self, done: list[Run], *, as_json: bool) -> None:
        records = [run.record for run in done]
        if as_json:
            self.print_json([run.as_json() for run in done])
        else:
            for table in tables.of_run(records[0]) if len(records) == 1 else [tables.overview(records)]:
                self.say(table.as_text())
        for record in records:
            for note in tables.notes(record):
                self.warn(f"{record.short_id}: {note}")

    def _list(self, *, as_json: bool) -> None:
        records = list(Evaluation.objects.all()[:LISTED])
        if as_json:
            self.print_json([{"id": record.pk, "at": record.at, "name": record.name} for record in records])
        else:
            self.say(tables.overview(records).as_text() if records else "No run is stored.")

    def _write_corpus(self, sources: list[Path], target: Path) -> None:
        if len(sources) != 1 or not (sources[0] / "corpus.jsonl").is_file():
            raise CommandError("--write-corpus needs one BEIR folder, with its corpus.jsonl.")
        count = beir.write_corpus(sources[0], target)
        self.say(f"Wrote {count} documents. Add them with `honestrag ingest {target} --tag TAG`, then evaluate.")
