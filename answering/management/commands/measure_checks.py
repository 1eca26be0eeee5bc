import json
import re
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from answering.checks.evidence import Evidence
from answering.checks.support import LEAST_ENTAILMENT, fault

_TREEBANK = {"-LRB- ": "(", " -RRB-": ")", "-LSB- ": "[", " -RSB-": "]", "``": '"', "''": '"'}


def untokenised(text: str) -> str:
    """FEVER writes "Kyle -LRB- born 1974 -RRB- , who". Ordinary text comes back as it is."""
    for token, character in _TREEBANK.items():
        text = text.replace(token, character)
    return re.sub(r" (?=(?:[,.;:!?%]|'s|n't)(?: |$))", "", text)


class Command(BaseCommand):
    help = "Measure how many supported and refuted claims pass the checks that need no LLM."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="JSON lines with claim, evidence, supported and optionally title")
        parser.add_argument("--least", type=float, default=LEAST_ENTAILMENT, help="the entailment that a claim needs")

    def handle(self, *args: Any, file: Path, least: float, **options: Any) -> None:
        try:
            rows = [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line.strip()]
            cases = [
                (
                    untokenised(row["claim"]),
                    Evidence(untokenised(row["evidence"]), row.get("title", "")),
                    row["supported"],
                )
                for row in rows
            ]
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise CommandError(f"{file} must be JSON lines with claim, evidence and supported: {error!r}") from error
        outcomes: dict[str, Counter[str]] = {"supported": Counter(), "refuted": Counter()}
        for claim, evidence, supported in tqdm(cases, disable=None):
            found = fault(claim, evidence, least)
            outcomes["supported" if supported else "refuted"][found.check if found else "passed"] += 1
        for label, counts in outcomes.items():
            if total := counts.total():
                passed = counts.pop("passed", 0)
                stopped = ", ".join(f"{check} {count}" for check, count in sorted(counts.items())) or "none"
                self.stdout.write(f"{label}: {passed} of {total} pass ({passed / total:.1%}); stopped by {stopped}")
