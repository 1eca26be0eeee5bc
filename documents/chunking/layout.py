"""How blocks are written out as text, the same in a chunk and in a quote's context."""

from collections.abc import Sequence

from documents.parsers.blocks import Block, Kind


def lead(block: Block) -> str:
    """What stands before a block's text: a list item's indentation and marker."""
    return f"{'  ' * min(max(block.level - 1, 0), 6)}{block.marker[:12] or '-'} " if block.kind == Kind.ITEM else ""


def gap(before: Block, after: Block) -> str:
    return "\n" if before.group and before.group == after.group else "\n\n"


def written_out(blocks: Sequence[Block]) -> str:
    return "".join((gap(blocks[at - 1], b) if at else "") + lead(b) + b.text for at, b in enumerate(blocks))
