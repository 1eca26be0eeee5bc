"""Write requirements/*.txt from what is installed in the running environment, for the needs in pyproject.toml.

.venv/bin/pip install --upgrade -e '.[dev,torch]' && .venv/bin/python scripts/lock.py
"""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = [
    {"sys_platform": "linux", "platform_system": "Linux"},
    {"sys_platform": "darwin", "platform_system": "Darwin"},
]


def closure(needs: list[str]) -> dict[str, str]:
    """Each needed package's version. The GPU libraries of torch are left to torch."""
    versions: dict[str, str] = {}
    waiting, seen = [Requirement(need) for need in needs], set()
    while waiting:
        need = waiting.pop()
        name = canonicalize_name(need.name)
        if (key := (name, frozenset(need.extras))) in seen or name.startswith(("nvidia-", "cuda-", "triton")):
            continue
        seen.add(key)
        package = distribution(name)
        versions[name] = package.version.partition("+")[0]
        places = [platform | {"extra": extra} for platform in PLATFORMS for extra in ("", *need.extras)]
        further = map(Requirement, package.requires or ())
        waiting += [other for other in further if not other.marker or any(map(other.marker.evaluate, places))]
    return versions


def write(name: str, versions: dict[str, str]) -> None:
    lines = [f"{package}=={version}\n" for package, version in sorted(versions.items())]
    (ROOT / "requirements" / f"{name}.txt").write_text("# Written by scripts/lock.py.\n" + "".join(lines))


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needs = {
        "base": [*project["dependencies"], "hatchling", "editables"],
        "torch": extras["torch"],
        "dev": extras["dev"],
    }
    locked: dict[str, str] = {}
    for group, wanted in needs.items():  # each adds to those before it
        versions = closure(wanted)
        write(group, {package: version for package, version in versions.items() if package not in locked})
        locked |= versions
