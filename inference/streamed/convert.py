"""Convert one model into a draft folder, or carry on where an earlier try stopped."""

import json
import sys
import zipfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, pre_tokenizers

from inference import hub, samples, store, weights
from inference.runtime import Feed, open_tokenizer
from inference.store import Manifest, Role
from inference.streamed import encoders, t5
from inference.streamed.checkpoint import Checkpoint
from inference.streamed.graph import WEIGHTS, Graph, Step

ARCHITECTURES: dict[str, type[encoders.Bert] | type[t5.FirstStep]] = {
    "bert": encoders.Bert,
    "deberta-v2": encoders.Deberta,
    "mpnet": encoders.MPNet,
    "t5": t5.FirstStep,
    "xlm-roberta": encoders.Roberta,
}
SNAPSHOT = "snapshot.npz"
STEPS_AHEAD = 3  # whose tensors are fetched while one is converted


def convert(role: Role, name: str, folder: Path, source: str = "") -> None:
    """`source` is a folder that holds the model already."""
    source = source or hub.cached(name, role) or name
    config = json.loads(hub.read(source, "config.json"))
    architecture = ARCHITECTURES[config["model_type"]](role, config)
    limit = architecture.limit
    if role == "embedder":
        limit = json.loads(hub.read(source, "sentence_bert_config.json"))["max_seq_length"]
    _tokenizer(role, source).save(str(folder / "tokenizer.json"))
    feeds = samples.feeds_for(role, open_tokenizer(folder), architecture.inputs, limit)
    graph, checksum = build(architecture.steps(), source, folder, feeds)
    if len(checksum) == 64:  # a mirror may have ETags of its own
        weights.keep(checksum, folder)
    if warning := weights.changed(name, folder):
        print(f"  Warning: {warning}", file=sys.stderr)
    output, target = graph.kept["output"], folder / "model.onnx"
    graph.save(output, target)
    try:
        note = samples.check(role, target, feeds, output.exact)
        print(f"  converted to int8 ({note}): {name}", file=sys.stderr)
    except ValueError as error:
        note = str(error)
        for file in (target, folder / WEIGHTS):
            file.unlink()
        print(f"  will run unconverted, which is slower: {note} ({name})", file=sys.stderr)
    width = len(output.exact[0])
    labels = [config["id2label"][str(label)].lower() for label in range(width)] if role == "classifier" else []
    Manifest(limit, architecture.inputs, width, labels, {}, target.exists(), note, source).save(folder)
    (folder / SNAPSHOT).unlink()


def _tokenizer(role: Role, source: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(hub.read(source, "tokenizer.json"))
    if role == "judge":  # as transformers does, or white space would become tokens
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), tokenizer.pre_tokenizer])
    return tokenizer


def build(steps: list[Step], source: str, folder: Path, feeds: list[Feed]) -> tuple[Graph, str]:
    """The graph after all the steps, and the checksum of the weights that it was made from."""
    graph = Graph(folder, feeds)
    with hub.downloading(source):
        checkpoint = Checkpoint(source)
        checksum = checkpoint.checksum()
    done = _resume(graph, folder, checksum)
    sizes = [checkpoint.size(step.reads) for step in steps]
    come = sum(sizes[:done])

    def report(size: int) -> None:
        nonlocal come
        store.report_progress(folder, come := come + size, sum(sizes))

    report(0)
    stream, reader = checkpoint.stream([step.reads for step in steps[done:]], report), ThreadPoolExecutor(1)
    try:
        ahead = deque(reader.submit(lambda: next(stream, {})) for _ in range(STEPS_AHEAD))
        for number, step in enumerate(steps[done:], done + 1):
            with hub.downloading(source):
                tensors = ahead.popleft().result()
            ahead.append(reader.submit(lambda: next(stream, {})))
            step.build(graph, tensors)
            _save(folder, graph.snapshot() | {"done": number, "checksum": checksum})
    finally:
        reader.submit(checkpoint.close)
        reader.shutdown(wait=False)
    with hub.downloading(source):
        if not Path(source).is_dir() and checkpoint.checksum() != checksum:
            raise OSError("it changed during the download")
    return graph, checksum


def _save(folder: Path, arrays: dict[str, Any]) -> None:
    np.savez(folder / f"next-{SNAPSHOT}", **arrays)
    (folder / f"next-{SNAPSHOT}").replace(folder / SNAPSHOT)


def _resume(graph: Graph, folder: Path, checksum: str) -> int:
    """How many steps an earlier try has done. What is damaged, or was made from other weights, is done again."""
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(folder / SNAPSHOT) as arrays:
        if str(arrays["checksum"]) == checksum:
            done = int(arrays["done"])
            graph.restore(arrays)
            return done
    return 0
