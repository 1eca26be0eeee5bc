"""Read a model's tensors group by group, from a folder or straight from the hub."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from numpy.typing import NDArray

from inference import weights
from inference.runtime import Floats
from inference.streamed.remote import RemoteFile

# The file has layer 10 before layer 2. Tensors that come too early are held, up to so many bytes, since a mirror may
# fetch the whole file again for each request.
HELD = 900 * 2**20
TYPES = {"F16": "<f2", "F32": "<f4"}

Tensors = dict[str, Floats]
Prefixes = tuple[str, ...]  # of the names of a group's tensors


class _Place(NamedTuple):
    start: int
    size: int
    type: str
    shape: list[int]


class Checkpoint:
    """A safetensors file: the length of a JSON header, the header, then the tensors end to end."""

    def __init__(self, source: str) -> None:
        self._path = Path(source) / weights.FILE if Path(source).is_dir() else None
        self._url = "" if self._path else hf_hub_url(source, weights.FILE)
        self._file = self._path.open("rb") if self._path else RemoteFile(self._url)
        self._position = 0
        length = int(self._read(_Place(0, 8, "<u8", [])))
        self._places = {
            name: _Place(8 + length + offsets[0], offsets[1] - offsets[0], TYPES[entry["dtype"]], entry["shape"])
            for name, entry in json.loads(self._read(_Place(8, length, "u1", [length])).tobytes()).items()
            if entry.get("dtype") in TYPES and (offsets := entry["data_offsets"])
        }

    def checksum(self) -> str:
        """The file's SHA-256, which the hub gives as its ETag."""
        return weights.checksum(self._path) if self._path else get_hf_file_metadata(self._url).etag or ""

    def close(self) -> None:
        self._file.close()

    def _read(self, place: _Place) -> NDArray[Any]:
        data = np.empty(place.size, np.uint8)
        self._file.seek(place.start)
        if self._file.readinto(data.data) != place.size:
            raise OSError("the file ends too early")
        self._position = place.start + place.size
        return data.view(place.type).reshape(place.shape)

    def _names(self, group: Prefixes) -> list[str]:
        return sorted((name for name in self._places if name.startswith(group)), key=self._places.__getitem__)

    def size(self, group: Prefixes) -> int:
        return sum(self._places[name].size for name in self._names(group))

    def stream(self, groups: Sequence[Prefixes], on_read: Callable[[int], object]) -> Iterator[Tensors]:
        """No two groups may share a tensor. `on_read` is told the size of each tensor that has come."""
        waiting = {name: self._places[name] for name in self._names(sum(groups, ()))}
        held: dict[str, NDArray[Any]] = {}
        for names in map(self._names, groups):
            for wanted in (name for name in names if name in waiting):
                last = waiting[wanted].start
                early = [name for name, place in waiting.items() if self._position <= place.start < last]
                if last - self._position + sum(tensor.nbytes for tensor in held.values()) > HELD:
                    early = []
                for name in (*early, wanted):
                    held[name] = self._read(waiting.pop(name))
                    on_read(held[name].nbytes)
            yield {name: held.pop(name).astype(np.float32, copy=False) for name in names}
