from typing import Any, NamedTuple


class Part(NamedTuple):
    """As much of a file as is read in one go."""

    data: dict[str, Any]  # plain JSON, without NUL
    next: int | None  # where the following part starts; None after the last
    total: int  # in the unit of `next`
