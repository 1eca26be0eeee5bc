"""A file on the hub, read like a local one over as few requests as can be."""

import io
from collections.abc import Generator
from typing import Any

import httpx2
from huggingface_hub import constants
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_stream_backoff  # type: ignore[attr-defined]

SKIPPED = 32 * 2**20  # bytes that are rather read and dropped than asked past
TRIES = 4  # for one read, when the connection breaks


class RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self._url = url
        self._wanted = self._reached = 0  # where the next read begins, and where `_rest` does
        self._rest = memoryview(b"")
        self._chunks: Generator[bytes] | None = None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if not 0 <= offset - self._reached <= SKIPPED:
            self._hang_up()
        self._wanted = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        """Fills the whole buffer, or raises."""
        target, tries = memoryview(buffer).cast("B"), 1
        size = len(target)
        while target:
            try:
                data = self._next(len(target))
            except httpx2.TransportError:
                self._hang_up()
                if (tries := tries + 1) > TRIES:
                    raise
                continue
            target[: len(data)] = data
            target = target[len(data) :]
        return size

    def _next(self, most: int) -> memoryview:
        if not self._rest:
            self._chunks = self._chunks or self._request()
            self._rest = memoryview(next(self._chunks))
        skipped = min(self._wanted - self._reached, len(self._rest))
        data, self._rest = self._rest[skipped : skipped + most], self._rest[skipped + most :]
        self._reached += skipped + len(data)
        self._wanted += len(data)
        return data

    def _request(self) -> Generator[bytes]:
        headers = build_hf_headers(headers={"Range": f"bytes={self._wanted}-", "Accept-Encoding": "identity"})
        timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with http_stream_backoff("GET", self._url, headers=headers, timeout=timeout) as response:
            hf_raise_for_status(response)
            self._reached = self._wanted if response.status_code == 206 else 0  # some mirrors always send it all
            yield from response.iter_raw()
        raise OSError("the file ends too early")

    def _hang_up(self) -> None:
        if self._chunks:
            self._chunks.close()
        self._chunks, self._rest = None, memoryview(b"")

    def close(self) -> None:
        self._hang_up()
        super().close()
