"""Install or pack a program in a child process, which can be stopped at any time. rattler's threads cannot."""

import subprocess
import sys
from pathlib import Path
from typing import Literal

from inference import programs
from inference.errors import SetupError


def run(action: Literal["install", "pack"], program: programs.Program, cache_dir: Path) -> None:
    doing = "Installing" if action == "install" else "Fetching"
    print(f"{doing} {program.name} (first time only) ...", file=sys.stderr, flush=True)
    command = [sys.executable, "-P", "-m", __name__, action, str(cache_dir), program.name, *program.specs]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(done.stdout.strip() or f"{doing} {program.name} stopped with status {done.returncode}.")


if __name__ == "__main__":
    try:
        getattr(programs, sys.argv[1])(sys.argv[3], sys.argv[4:], Path(sys.argv[2]))
    except (SetupError, OSError) as failure:
        print(failure)
        sys.exit(1)
