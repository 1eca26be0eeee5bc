"""Install programs that have no good wheel (PostgreSQL, Tesseract) from conda-forge into the cache folder."""

import asyncio
import hashlib
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from inference.errors import DownloadFailed, SetupError

if TYPE_CHECKING:
    from rattler import RepoDataRecord


class Program(NamedTuple):
    name: str
    specs: Sequence[str]


POSTGRESQL = Program("postgresql-18", ["postgresql 18.*", "pgvector >=0.8.1"])
TESSERACT = Program("tesseract", ["tesseract"])
ASCIIDOCTOR = Program("asciidoctor", ["asciidoctor"])


def is_installed(name: str, cache_dir: Path) -> bool:
    """A prefix holds its own path in many files, so one that was moved is installed again if that needs no network."""
    prefix = cache_dir / "programs" / name
    try:
        built_in = (prefix / ".complete").read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return built_in == bytes(prefix) or not packages_of(name, cache_dir).exists()


def packages_of(name: str, cache_dir: Path) -> Path:
    return cache_dir / "programs" / f"{name}.packages"


def install(name: str, specs: Sequence[str], cache_dir: Path) -> Path:
    """The prefix that holds `specs`. Only the first call for a `name` uses the network, unless it is packed."""
    prefix = cache_dir / "programs" / name
    if is_installed(name, cache_dir):
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / f"{name}.lock"):
        if not is_installed(name, cache_dir):
            print(f"Installing {name} (first time only) ...", file=sys.stderr, flush=True)
            # A prefix cannot be moved, so it is built in place and marked when whole.
            shutil.rmtree(prefix, ignore_errors=True)
            downloads, packages = prefix.parent / f"{name}.downloads", packages_of(name, cache_dir)
            try:
                asyncio.run(_install(specs, prefix, downloads, packages))
            except Exception as error:  # rattler's errors share no base class
                if packages.exists():
                    raise SetupError(f"Could not install {name} from {packages}: {error}. Copy it again.") from error
                raise DownloadFailed(name, error) from error
            shutil.rmtree(downloads, ignore_errors=True)
            (prefix / ".complete").write_bytes(bytes(prefix))
    return prefix


def pack(name: str, specs: Sequence[str], cache_dir: Path) -> None:
    """Keep the program's packages in the cache folder, from which `install` takes them wherever it is copied to."""
    packages = packages_of(name, cache_dir)
    packages.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(packages.parent / f"{name}.lock"):
        if not packages.exists():
            draft = packages.with_suffix(".draft")
            draft.mkdir(exist_ok=True)
            try:
                asyncio.run(_download(specs, draft))
            except Exception as error:
                raise DownloadFailed(name, error) from error
            draft.rename(packages)


async def _solve(specs: Sequence[str], downloads: Path) -> list["RepoDataRecord"]:
    import rattler  # only ever needed once, and slow to load

    gateway = rattler.Gateway(cache_dir=downloads / "index")
    return await rattler.solve(
        ["conda-forge"], specs, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )


async def _install(specs: Sequence[str], prefix: Path, downloads: Path, packages: Path) -> None:
    import rattler

    if packages.exists():
        files = [packages / name for name in (packages / "list.txt").read_text(encoding="utf-8").split()]
        records = [await rattler.RepoDataRecord.from_package_archive(file) for file in files]
    else:
        records = await _solve(specs, downloads)
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


async def _download(specs: Sequence[str], folder: Path) -> None:
    from rattler import Client
    from rattler.package_streaming import download_to_path

    records, client = await _solve(specs, folder), Client.default_client()
    for record in records:
        file = folder / Path(record.file_name).name
        if not _is_whole(file, record):
            await download_to_path(client, record.url, file)
            if not _is_whole(file, record):
                raise OSError(f"{file.name} came with the wrong checksum")
    shutil.rmtree(folder / "index", ignore_errors=True)
    (folder / "list.txt").write_text("".join(f"{Path(r.file_name).name}\n" for r in records), encoding="utf-8")


def _is_whole(file: Path, record: "RepoDataRecord") -> bool:
    if not file.exists():
        return False
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest() == record.sha256
