"""What the wheel holds and asks for. `test_serve.py` runs it."""

import ast
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

from packaging.utils import canonicalize_name

from scripts.lock import closure
from tests.site.installing import ROOT, build_wheel

PACKAGES = [file.parent for file in ROOT.glob("*/__init__.py") if file.parent.name != "tests"]


def test_the_wheel_holds_every_file_of_the_product_and_no_other(tmp_path):
    with zipfile.ZipFile(build_wheel(tmp_path)) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    wanted = {
        ("" if folder in PACKAGES else "honestrag_site/") + file.relative_to(ROOT).as_posix()
        for folder in [*PACKAGES, ROOT / "static", ROOT / "templates"]
        for file in folder.rglob("*")
        if file.is_file() and file.suffix != ".pyc"
    }
    assert packed == wanted


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)


def test_the_product_imports_nothing_that_only_the_test_tools_bring():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [need for name, needs in project["optional-dependencies"].items() if name != "dev" for need in needs]
    brought, providers = closure(project["dependencies"] + extras), packages_distributions()
    imported = {name for package in PACKAGES for file in package.rglob("*.py") for name in imported_by(file)}
    foreign = imported - sys.stdlib_module_names - {package.name for package in PACKAGES}
    assert "django" in foreign
    assert [name for name in foreign if not brought.keys() & map(canonicalize_name, providers.get(name, ()))] == []
