"""Notice when the hub serves other weights under a name than those that the shipped gates were fitted on.

Commit ids would not do, since mirrors report other ones than the hub does.
"""

import hashlib
import json
from pathlib import Path

FITTED_ON: dict[str, str] = json.loads(Path(__file__).with_name("weights.json").read_text(encoding="utf-8"))
FILE = "model.safetensors"
_RECORD = "weights.sha256"


def checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def keep(sha256: str, folder: Path) -> None:
    (folder / _RECORD).write_text(sha256, encoding="utf-8")


def record(source: Path, folder: Path) -> None:
    """Keep the SHA-256 of a model's weights beside its export."""
    for file in source.glob(FILE):
        keep(checksum(file), folder)


def changed(name: str, folder: Path) -> str | None:
    """A warning, if the model in this folder was made from other weights than expected."""
    recorded = folder / _RECORD
    if name not in FITTED_ON or not recorded.exists() or recorded.read_text(encoding="utf-8") == FITTED_ON[name]:
        return None
    return (
        f"{name} has other weights than the shipped gate was fitted on, so its confidence may be off. "
        "Check it with `honestrag evaluate`, and correct it with `honestrag calibrate`."
    )
