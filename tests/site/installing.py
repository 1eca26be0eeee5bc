"""Build the wheel, and install it far from the checkout. Its dependencies are those of the running environment."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parents[2]


def build_wheel(folder):
    return Path(next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])))


def install(wheel, folder):
    """Returns the `honestrag` command of a new virtual environment."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", "--no-index", wheel], check=True, cwd=folder, env={})
    # Python reads no .pth files in a folder that one names, so the editable install of the checkout stays unseen.
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return str(folder / "bin/honestrag")
