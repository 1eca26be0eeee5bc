"""The cache of prepared models: one folder a model, made once by a child process and never changed."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from filelock import FileLock

from inference.errors import NeedsTorch, SetupError

Role = Literal["embedder", "classifier", "reader", "judge"]
LAYOUT = 4  # raise it when the same model would be prepared differently
PROGRESS = "progress.json"
_CHILD = "HONESTRAG_CONVERTING"  # set for the child that converts
# What `inference.streamed` is tested on. Models differ in too many ways for it to be trusted with others.
STREAMED: dict[str, Role] = {
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "classifier",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "classifier",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "classifier",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "classifier",
    "google/flan-t5-large": "judge",
    "intfloat/e5-small-v2": "embedder",
    "sentence-transformers/all-MiniLM-L6-v2": "embedder",
    "sentence-transformers/all-mpnet-base-v2": "embedder",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "embedder",
}


@dataclass(frozen=True)
class Manifest:
    limit: int  # the most tokens that the model reads, special ones included
    inputs: list[str]
    width: int  # of an embedding, or the number of labels
    labels: list[str]
    prompts: dict[str, str]  # the prefixes that the model's own configuration names
    onnx: bool  # false if the export or its check failed
    note: str  # how well the export agrees with the original, or why there is none
    source: str  # the local folder of the original weights, or their name on the hub if they were not kept

    def save(self, folder: Path) -> None:
        (folder / "manifest.json").write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return cls(**json.loads((folder / "manifest.json").read_text(encoding="utf-8")))


def has_torch() -> bool:
    return find_spec("sentence_transformers") is not None


def identity(name: str) -> str:
    """A hub model is known by its name; a folder also by its files, so that retraining in place is noticed."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    files = sorted(
        (str(file.relative_to(folder)), file.stat().st_size, int(file.stat().st_mtime))
        for file in folder.rglob("*")
        if file.is_file()
    )
    return f"{folder.resolve()}@{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


def folder_of(role: Role, name: str, cache_dir: Path, known_as: str = "") -> Path:
    """Where the model is or will be. A folder of an earlier layout is reused if the original weights are gone."""
    wanted = _folder(LAYOUT, role, name, cache_dir, known_as)
    if wanted.exists() or not (earlier := _earlier(role, name, cache_dir, known_as)):
        return wanted
    at_hand = known_as in ("", identity(name)) and Path(Manifest.load(earlier).source).is_dir()
    return wanted if at_hand and (_is_streamed(role, name) or has_torch()) else earlier


def _earlier(role: Role, name: str, cache_dir: Path, known_as: str) -> Path | None:
    folders = (_folder(layout, role, name, cache_dir, known_as) for layout in range(LAYOUT - 1, 0, -1))
    return next((folder for folder in folders if folder.exists()), None)


def _folder(layout: int, role: Role, name: str, cache_dir: Path, known_as: str) -> Path:
    digest = hashlib.sha256(f"{layout} {role} {known_as or identity(name)}".encode()).hexdigest()[:10]
    return cache_dir / "models" / f"{re.sub(r'[^A-Za-z0-9-]+', '-', Path(name).name)}-{digest}"


def report_progress(draft: Path, done: int, total: int) -> None:
    (draft / "progress.new").write_text(json.dumps([done, total]), encoding="utf-8")
    (draft / "progress.new").replace(draft / PROGRESS)


def progress(folder: Path) -> tuple[int, int] | None:
    """The bytes of the model's weights that have come, and all of them. None unless it is being converted."""
    try:
        done, total = json.loads((folder.with_suffix(".draft") / PROGRESS).read_text(encoding="utf-8"))
    except FileNotFoundError:
        return None
    return done, total


def prepare(role: Role, name: str, cache_dir: Path, *, known_as: str = "") -> Path:
    """Return the model's folder, downloading and exporting it if this is its first use.

    `known_as` is an earlier `identity` of the model: what was prepared under it keeps serving the vectors it made.
    """
    folder = folder_of(role, name, cache_dir, known_as)
    if folder.exists():
        return folder
    if not _is_streamed(role, name) and not has_torch():
        raise NeedsTorch(f"The model {name}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            print(f"Preparing the model {name} (first time only) ...", file=sys.stderr, flush=True)
            # The weights that made the stored vectors, rather than the hub's newest.
            earlier = _earlier(role, name, cache_dir, known_as)
            _convert(role, name, Manifest.load(earlier).source if earlier else "", folder)
    return folder


def stop_with_parent() -> None:
    """For the child that converts. Its parent holds the lock, so an orphan would write beside the next try."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    if _CHILD in os.environ:
        threading.Thread(target=wait, daemon=True).start()


def _is_streamed(role: Role, name: str) -> bool:
    return STREAMED.get(name) == role and not Path(name).is_dir()


def _convert(role: Role, name: str, source: str, folder: Path) -> None:
    """In a child process, so that the one that serves never loads torch, and keeps none of the memory."""
    draft = folder.with_suffix(".draft")
    if streamed := _is_streamed(role, name):
        arguments = ["inference.streamed", role, name, str(draft), source]
    else:
        arguments = ["inference.export", role, source or name, str(draft)]
        shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(exist_ok=True)
    command = [sys.executable, "-P", "-m", *arguments]
    # Idle BLAS threads spin, and would take the cores from the other conversions.
    environment = os.environ | {_CHILD: "1"} | ({"OPENBLAS_NUM_THREADS": "1"} if streamed else {})
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as child:
        complaint = "".join(child.stdout or ()).strip()
        child.wait()  # before its stdin is closed, at which it would stop
    (draft / PROGRESS).unlink(missing_ok=True)
    if child.returncode:
        if not streamed:  # else the next try carries on from it
            shutil.rmtree(draft)
        raise SetupError(
            complaint
            or f"Preparing {name} stopped with status {child.returncode}. "
            f"It needs about {1 if streamed else 6} GB of free memory."
        )
    draft.rename(folder)
