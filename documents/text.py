"""Read the stored text back."""

from dataclasses import replace

from documents.chunking.units import Unit
from documents.models import Flag, StoredBlock
from documents.parsers.blocks import UNSEARCHED, Block, Kind
from documents.review import holding

REACH = 500  # blocks on either side; a longer list or table is shown around the quote, with its header
NEAR = 30  # blocks on either side that are read first, and mostly suffice
HELD = "[held for review]"
REJECTED = "[rejected in review]"


def blocks_of(version_id: int) -> list[Block]:
    rows = StoredBlock.objects.filter(version=version_id).order_by("position").values_list("data", flat=True)
    return [Block.from_json(data) for data in rows]


def surroundings(version_id: int, unit: Unit) -> dict[int, Block]:
    """By position, the paragraph, list or table that a unit stands in, with what introduces and follows from it.

    So a step comes with its whole procedure: the lead-in, the other steps, their commands and the warnings.
    """
    stored = StoredBlock.objects.filter(version=version_id).order_by("position")
    for reach in (NEAR, REACH):
        near = stored.filter(position__range=(unit.block - reach, unit.block + reach))
        blocks = {at: Block.from_json(data) for at, data in near.values_list("position", "data")}
        if unit.block not in blocks:
            return {}
        searched = [at for at, block in blocks.items() if block.kind not in UNSEARCHED]
        first, last = _run_of(unit.block, blocks, searched)
        if any(at < first for at in searched) and any(at > last for at in searched):
            break
    around = {at: blocks[at] for at in searched if first <= at <= last}
    if first == unit.block - REACH and unit.kind == Kind.ROW:
        head = stored.filter(group=blocks[first].group, data__kind__in=[Kind.CAPTION, Kind.HEADER], position__lt=first)
        around = {at: Block.from_json(data) for at, data in head.values_list("position", "data")} | around
    return without_held(version_id, {at: b for at, b in around.items() if at == unit.block or not b.hidden})


def _run_of(position: int, blocks: dict[int, Block], searched: list[int]) -> tuple[int, int]:
    """The first and the last of the blocks that belong with this one."""
    first = last = position
    for at in reversed([at for at in searched if at < position]):
        if not _belong_together(blocks[at], blocks[first]):
            break
        first = at
    for at in (at for at in searched if at > position):
        if not _belong_together(blocks[last], blocks[at]):
            break
        last = at
    return first, last


def without_held(version_id: int, blocks: dict[int, Block]) -> dict[int, Block]:
    """The blocks with a note in place of held text. In a long one it is padded, so that offsets still hold."""
    shown = dict(blocks)
    for flag in holding.unapproved(version_id).only("ranges", "state"):
        words = REJECTED if flag.state == Flag.State.REJECTED else HELD
        for at, start, end in (place for place in flag.ranges if place[0] in shown):
            text = shown[at].text
            note = words if end - start == len(text) else words.ljust(end - start)[: end - start]
            links = tuple(link for link in shown[at].links if link.end <= start or end <= link.start)
            shown[at] = replace(shown[at], text=text[:start] + note + text[end:], links=links)
    return shown


def _belong_together(before: Block, after: Block) -> bool:
    if Kind.HEADING in (before.kind, after.kind):
        return False
    if before.group and before.group == after.group:
        return True
    if after.kind in (Kind.ITEM, Kind.CODE) or before.text.endswith(":"):
        return True
    if after.kind == Kind.NOTE:
        return before.kind != Kind.NOTE
    # Between commands, the prose that leads to the next one is part of the procedure.
    return before.kind == Kind.CODE and after.kind == Kind.PARAGRAPH
