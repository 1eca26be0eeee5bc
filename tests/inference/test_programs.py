import io
import json
import subprocess
import tarfile

import pytest

from inference import program_process, programs
from inference.errors import SetupError

BUILT_IN = "/opt/anaconda1anaconda2anaconda3"


@pytest.fixture
def cache(tmp_path):
    """As `pack` leaves it, with one package, whose program prints the prefix that it was installed into."""
    packages = programs.packages_of("where", tmp_path / "cache")
    packages.mkdir(parents=True)
    program = f"#!/bin/sh\necho {BUILT_IN}\n"
    path = {"_path": "bin/where", "path_type": "hardlink", "prefix_placeholder": BUILT_IN, "file_mode": "text"}
    index = {"name": "where", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch", "depends": []}
    files = {
        "bin/where": program,
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [path]}),
    }
    with tarfile.open(packages / "where-1-0.tar.bz2", "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    (packages / "list.txt").write_text("where-1-0.tar.bz2\n")
    return tmp_path / "cache"


def where(cache):
    return subprocess.check_output([programs.install("where", ["where"], cache) / "bin/where"], text=True).strip()


def test_a_packed_program_is_installed_wherever_its_folder_is_moved_to(cache):
    assert where(cache) == str(cache / "programs/where")
    moved = cache.rename(cache.with_name("moved"))
    assert where(moved) == str(moved / "programs/where")


def test_a_package_that_was_lost_in_the_copy_is_named(cache):
    (programs.packages_of("where", cache) / "where-1-0.tar.bz2").unlink()
    with pytest.raises(SetupError, match=r"Could not install where from .*where\.packages"):
        program_process.run("install", programs.Program("where", ["where"]), cache)
