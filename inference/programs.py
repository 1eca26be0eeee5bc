"""Install programs that have no good wheel (PostgreSQL, Tesseract) from conda-forge into the cache folder."""

import asyncio
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from inference.errors import DownloadFailed


def install(name: str, specs: Sequence[str], cache_dir: Path) -> Path:
    """Return the prefix that holds `specs`. Only the first call for a `name` uses the network."""
    prefix = cache_dir / "programs" / name
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / f"{name}.lock"):
        if not complete.exists():
            print(f"Installing {name} (first time only) ...", file=sys.stderr, flush=True)
            # A prefix cannot be moved, so it is built in place and marked when whole.
            shutil.rmtree(prefix, ignore_errors=True)
            downloads = prefix.parent / f"{name}.downloads"
            try:
                asyncio.run(_install(specs, prefix, downloads))
            except Exception as error:  # rattler's errors share no base class
                raise DownloadFailed(name, error) from error
            shutil.rmtree(downloads, ignore_errors=True)
            complete.touch()
    return prefix


async def _install(specs: Sequence[str], prefix: Path, downloads: Path) -> None:
    import rattler  # only ever needed once, and slow to load

    gateway = rattler.Gateway(cache_dir=downloads / "index")
    records = await rattler.solve(
        ["conda-forge"], specs, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())
