"""Cut excerpts around the most promising units, and have the judge read each with the message."""

import math
from dataclasses import dataclass

from answering.checks.evidence import lead_in
from answering.gate.judge.pool import Wording
from answering.gate.judge.units import Scored, rerank
from answering.gate.judge_model import chance_of_word, judge
from documents.parsers.blocks import Kind
from inference.judge import Activations

MOST = 4  # excerpts
AT_ONCE = 2
PLAINLY = 2.5  # the log-odds against "unanswerable"
HOPELESS = -2.0  # below these odds, reading on changed no answer to the training questions
OUT_OF_REACH = 3.0  # below the best unit's promise
LIKELIER = 0.5  # than all other replies together
CHARACTERS = 620
ROWS = 2  # the judge tells a row from one rival better than from many
LONGEST_HEADING = 140


@dataclass(frozen=True)
class Excerpt:
    units: list[Scored]
    text: str
    start: int  # of the heading in the text, which for a follow-up opens with the earlier questions
    spans: list[tuple[int, int]]  # of the units in the text
    activations: Activations
    question_start: int  # in the prompt

    @property
    def answerable(self) -> float:
        """The model's own log-odds against replying "unanswerable"."""
        chance = min(max(float(self.activations.first_word[judge().first_token("unanswerable")]), 1e-4), 1 - 1e-4)
        return math.log((1 - chance) / chance)

    def chance_of(self, word: str) -> float:
        return chance_of_word(self.activations, word)

    @property
    def yes_or_no(self) -> str:
        """The reply, if it is one of the two."""
        return next((word for word in ("yes", "no") if self.chance_of(word) > LIKELIER), "")


def read(units: list[Scored], wording: Wording) -> list[Excerpt]:
    """The likeliest two first, and the others only if those leave it open.

    A follow-up is never hopeless after two, since each of its wordings has then chosen only one.
    """
    groups = choose(units, len(wording.ways))
    excerpts = read_each(groups[:AT_ONCE], wording)
    best = max((excerpt.answerable for excerpt in excerpts), default=PLAINLY)
    if best < PLAINLY and (best >= HOPELESS or wording.earlier):
        excerpts += read_each(groups[AT_ONCE:], wording)
    return excerpts


def read_each(groups: list[list[Scored]], wording: Wording) -> list[Excerpt]:
    rerank([unit for group in groups for unit in group], wording.ways)
    model = judge()
    question = wording.alone[slice(*model.windows(wording.alone, model.limit // 2)[-1])]
    # Beside the message, the earlier questions would be answered again.
    opening = f'A reader asked "{wording.earlier}" and was told. Article: ' if wording.earlier else ""
    written = [_written(opening, group) for group in groups]
    texts = [_fitted(text, question) for text, _ in written]
    prompts = [model.prompt(text, question) for text in texts]
    return [
        Excerpt(group, text, len(opening), _within(spans, len(text)), activations, len(prompt) - len(question))
        for group, text, (_, spans), prompt, activations in zip(
            groups, texts, written, prompts, model.read(prompts), strict=True
        )
    ]


def choose(units: list[Scored], ways: int) -> list[list[Scored]]:
    """A follow-up's two wordings choose in turn, so that neither a new topic nor the old one is left unread."""
    groups: list[list[Scored]] = []
    left = list(units)
    while len(groups) < MOST and (scored := [unit for unit in left if unit.relevances]):
        way = len(groups) % ways
        best = max(scored, key=lambda unit: unit.promise(way))
        if len(groups) >= ways and max(unit.promise(way) for unit in units) - best.promise(way) > OUT_OF_REACH:
            break
        groups.append(around(best, left, way))
        left = [unit for unit in left if all(unit is not taken for taken in groups[-1])]
    return groups


def around(best: Scored, units: list[Scored], way: int) -> list[Scored]:
    """A row with its closest rival; anything else with as many neighbours as fit."""
    neighbours = [unit for unit in units if unit.passage is best.passage]
    if best.unit.kind == Kind.ROW:
        rows = sorted((unit for unit in neighbours if unit.unit.kind == Kind.ROW), key=lambda unit: -unit.promise(way))
        fitting = [row for row in rows[:ROWS] if row is best or len(row.text) + len(best.text) <= CHARACTERS]
        return sorted(fitting, key=lambda unit: unit.position)
    by_position = {unit.position: unit for unit in neighbours if unit.unit.kind != Kind.ROW}
    group, room = [best], CHARACTERS - len(best.text)
    for step in (1, -1) * 4:
        other = by_position.get(group[-1].position + 1 if step > 0 else group[0].position - 1)
        if other and len(other.text) < room:
            group, room = [*group, other] if step > 0 else [other, *group], room - len(other.text)
    return group


def _written(opening: str, group: list[Scored]) -> tuple[str, list[tuple[int, int]]]:
    passage = group[0].passage
    text, spans = f"{opening}{group[0].file_name}{passage.heading[-LONGEST_HEADING:]}:", []
    if introduction := lead_in(passage, group[0].unit):
        text += " " + passage.text[introduction.start : introduction.end][-LONGEST_HEADING:]
    for unit in group:
        spans.append((len(text) + 1, len(text) + 1 + len(unit.text)))
        text += f" {unit.text}" + "." * unit.text[-1:].isalnum()
    return text, spans


def _within(spans: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    return [(min(start, length), min(end, length)) for start, end in spans]


def _fitted(text: str, question: str) -> str:
    """Dense code or figures can overrun the prompt. The judge then sees less; what is quoted stays whole."""
    while text and judge().count(judge().prompt(text, question)) >= judge().limit:
        text = text[: len(text) * 4 // 5]
    return text
