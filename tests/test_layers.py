"""The package's shape: imports point downwards, and the command line starts without JAX."""

import ast
import os
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import rlf_nb

PACKAGE = Path(__file__).parents[1] / "rlf_nb"
FLOORS = [
    ["core", "data"],
    ["representation"],
    ["simulator"],
    ["rewards", "offline", "evaluation", "completion", "tasks"],
    ["selection"],
    ["study", "pamc", "theory"],
    ["sweeps"],
    ["experiments"],
    ["cli"],
]
FLOOR = {folder: level for level, folders in enumerate(FLOORS) for folder in folders}


def imported_folders(source, package):
    """The folders that the source imports from, at the top or inside a function."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        for top, _, rest in (name.partition(".") for name in names):
            if top == "rlf_nb" and rest != "__version__":
                # The package's lazy names lead to their homes, and the bare package leads to every floor.
                yield rlf_nb._HOMES.get(rest, rest or "experiments").split(".")[0]


def forbidden(source, package):
    own = package.split(".")[1]
    return {folder for folder in imported_folders(source, package) if folder != own and FLOOR[folder] >= FLOOR[own]}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import numpy; from ..core.mdp import FiniteMDP; from . import iql; from rlf_nb import __version__", set()),
        ("from ..tasks.two_rooms import TwoRooms", {"tasks"}),
        ("def f():\n    import rlf_nb.study.study", {"study"}),
        ("from .. import selection", {"selection"}),
        ("from rlf_nb import Study, Transitions", {"study"}),
        ("import rlf_nb as rlf", {"experiments"}),
    ],
)
def test_the_check_sees_each_way_of_importing(source, expected):
    assert forbidden(source, "rlf_nb.offline") == expected


def test_modules_import_only_from_their_own_folder_and_lower_floors():
    files = [file for file in PACKAGE.rglob("*.py") if file.name not in ("__init__.py", "_modidx.py")]
    modules = {file: file.relative_to(PACKAGE.parent) for file in files}
    assert {module.parts[1] for module in modules.values()} <= set(FLOOR) and modules
    found = {
        str(module): forbidden(file.read_text(encoding="utf-8"), ".".join(module.parent.parts))
        for file, module in modules.items()
    }
    assert {module: folders for module, folders in found.items() if folders} == {}


def test_help_imports_nothing_heavy():
    command = [Path(sys.executable).with_name("rlf"), "--help"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "Usage" in done.stdout and "annotate" in done.stdout
    assert "typer" in imported and not {"jax", "pandas"} & imported
