"""Run a prepared model: one unpadded sequence a call, calls spread over the cores.

That is faster than padded batches, and a score never depends on what else was scored with it.
"""

import logging
import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from inference.errors import DownloadFailed, NeedsTorch, TooLong
from inference.store import Manifest, Role, has_torch

logger = logging.getLogger(__name__)
Backend = Literal["auto", "onnx", "torch"]
Floats = NDArray[np.float32]
Feed = dict[str, NDArray[np.int64]]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Keyed by process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_cores(), thread_name_prefix="inference")


@cache
def _share_memory() -> None:
    """One arena for the working memory of all models, where each would keep its own peak."""
    kinds = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *kinds), None)


def open_session(file: Path | bytes, threads: int = 1) -> Any:
    onnxruntime.disable_telemetry_events()
    _share_memory()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it plans for one input length
    options.log_severity_level = 3
    # The fused sum and normalisation takes six times as long as the two apart.
    return onnxruntime.InferenceSession(
        file, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def open_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a document is just text
    return tokenizer


def feed_of(encoding: Encoding, inputs: Sequence[str]) -> Feed:
    arrays = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
    return {name: np.array([arrays[name]], dtype=np.int64) for name in inputs}


class Model:
    role: Role
    most_threads = 1  # for one sequence

    def __init__(self, folder: Path, backend: Backend = "auto") -> None:
        self.manifest = Manifest.load(folder)
        self.limit = self.manifest.limit
        self.tokenizer = open_tokenizer(folder)
        self._run = self._open(folder, backend)

    def _open(self, folder: Path, backend: Backend) -> Callable[[Feed], Floats]:
        use_onnx = self.manifest.onnx and backend != "torch"
        if not use_onnx and not has_torch():
            raise NeedsTorch(f"Running the {self.role} unconverted")
        if not use_onnx or (backend == "auto" and shutil.which("nvidia-smi") and has_torch()):
            from inference import hub
            from inference.originals import Original, best_device  # loads torch

            if not use_onnx or best_device() != "cpu":
                try:
                    return Original(self.role, hub.original(self.manifest.source, self.role), best_device()).run
                except DownloadFailed as error:
                    if not use_onnx:
                        raise
                    logger.warning("The %s runs without the GPU, for which it needs its original. %s", self.role, error)
        session = open_session(folder / "model.onnx", min(self.most_threads, _cores()))
        return lambda feed: session.run(None, feed)[0]

    def count(self, text: str) -> int:
        """The tokens in `text`, without the special ones around a sequence."""
        return len(self.tokenizer.encode(text, add_special_tokens=False))

    def run(self, encodings: Sequence[Encoding]) -> list[Floats]:
        for encoding in encodings:
            if len(encoding) > self.limit:
                raise TooLong(f"The text has {len(encoding)} tokens, and the {self.role} reads at most {self.limit}.")
        # Longest first, so that no core is still on a long sequence when the others are done.
        order = sorted(range(len(encodings)), key=lambda position: -len(encodings[position]))
        pool = _pool(os.getpid())
        jobs = {at: pool.submit(self._run, feed_of(encodings[at], self.manifest.inputs)) for at in order}
        return [jobs[at].result() for at in range(len(encodings))]

    def windows(self, text: str, room: int) -> list[tuple[int, int]]:
        """Overlapping spans of at most `room` tokens that together cover `text`."""
        offsets = self.tokenizer.encode(text, add_special_tokens=False).offsets
        if len(offsets) <= room:
            return [(0, len(text))]
        spans, first = [], 0
        while True:
            last = min(first + room, len(offsets)) - 1
            # A piece cut out of a word can take more tokens than it did in place.
            while last > first and self.count(text[offsets[first][0] : offsets[last][1]]) > room:
                last -= 1
            spans.append((offsets[first][0], offsets[last][1]))
            if last == len(offsets) - 1:
                return spans
            first += max(1, (last - first) * 3 // 4)

    def room_beside(self, text: str) -> int:
        """The tokens left for the other half of a pair."""
        room = self.limit - len(self.tokenizer.encode(text, ""))
        if room < self.limit // 4:
            raise TooLong(
                f"The question has {self.count(text)} tokens, and at most about {self.limit * 3 // 4 - 4} "
                "can be read beside a passage. Shorten it."
            )
        return room
