"""Fetch a model's files from the model hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download, try_to_load_from_cache
from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]

from inference import weights
from inference.errors import DownloadFailed
from inference.store import Role


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's, the HTTP client's or the disk's
        raise DownloadFailed(f"the model {name}", error) from error


def read(source: str, file: str) -> str:
    """One small file of a model, given by its name on the hub or as a folder."""
    with downloading(source):
        local = Path(source) / file if Path(source).is_dir() else Path(hf_hub_download(source, file))
        return local.read_text(encoding="utf-8")


def cached(name: str, role: Role) -> str:
    """The local folder of a model that was downloaded before, or "". Another program may have taken only a part."""
    files = [weights.FILE, "config.json", "tokenizer.json", "tokenizer_config.json"]
    files += ["sentence_bert_config.json", "modules.json", "1_Pooling/config.json"] if role == "embedder" else []
    found = [try_to_load_from_cache(name, file) for file in files]
    return str(Path(str(found[0])).parent) if all(isinstance(file, str) for file in found) else ""


def original(source: str, role: Role) -> str:
    """The local folder of a manifest's source. It uses the network only for a model that was streamed, and once."""
    return source if Path(source).is_dir() else cached(source, role) or download(source)


def download(name: str) -> str:
    """The local folder of a model, given by its name on the hub or as a folder."""
    if Path(name).is_dir():
        return str(Path(name).resolve())
    try:
        return str(_fetch(name))
    except Exception as error:  # the hub's, the HTTP client's or the disk's
        with suppress(Exception):
            folder = Path(snapshot_download(name, local_files_only=True))
            if any(file.suffix in (".safetensors", ".bin") for file in folder.iterdir()):  # streaming leaves none
                return str(folder)
        raise DownloadFailed(f"the model {name}", error) from error


def _fetch(name: str) -> Path:
    """File by file: `snapshot_download` lists the files by commit, which some mirrors answer with 404."""
    listed = list_repo_files(name)
    large = "*.safetensors" if any(file.endswith(".safetensors") for file in listed) else "*pytorch_model.bin"
    wanted = filter_repo_objects(
        listed, allow_patterns=["*.json", "*.txt", "*.model", large], ignore_patterns=["onnx/*", "openvino/*"]
    )
    folders = {Path(hf_hub_download(name, file)).parents[file.count("/")] for file in wanted}
    if len(folders) != 1:
        raise OSError("it has no files, or changed during the download")
    return folders.pop()
