"""The package as a user gets it: outside the checkout, with its run-time requirements and nothing else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from matplotlib.image import imread
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
IMPORT_EVERYTHING = """
import importlib, importlib.util, pkgutil, sys
import rlf_nb

assert rlf_nb.__file__.startswith(sys.prefix), rlf_nb.__file__
assert not [name for name in ("nbdev", "jupyterlab", "mujoco", "dask", "onnx") if importlib.util.find_spec(name)]
for module in pkgutil.walk_packages(rlf_nb.__path__, "rlf_nb."):
    if module.name != "rlf_nb.offline.export":  # the one that needs an extra
        importlib.import_module(module.name)
for name in rlf_nb.__all__:
    getattr(rlf_nb, name)
"""


def run(*command, cwd):
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=cwd, env=inherited, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new repository of the working tree as it is now, less whatever git ignores."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "--message", "Snapshot"]):
        run("git", *settings, *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """`uv build` makes the sdist, and then the wheel from that sdist."""
    folder = tmp_path_factory.mktemp("dist")
    run(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", folder, cwd=repository)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The scripts folder of an empty environment. Both routes use it, so the requirements are byte-compiled once."""
    folder = tmp_path_factory.mktemp("environment")
    run(find_uv_bin(), "venv", "--python", sys.executable, folder, cwd=folder)
    return folder / "bin"


def test_the_wheel_holds_the_whole_package_and_nothing_else(repository, wheel):
    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == set(run("git", "ls-files", "rlf_nb", cwd=repository).splitlines())


def install(source, environment, repository):
    """Put the package alone in the environment, and return the installed modules' text by name."""
    python = environment / "python"
    options = ["--python", python, "--exact", "--reinstall-package", "rlf_nb", "--constraints", "constraints.txt"]
    run(find_uv_bin(), "pip", "install", *options, source, cwd=repository)
    run(python, "-c", IMPORT_EVERYTHING, cwd=environment)
    return {path: path.read_bytes() for path in environment.parent.glob("lib/*/site-packages/rlf_nb/**/*.py")}


def test_the_demo_runs_once_installed(repository, wheel, environment, tmp_path):
    from_wheel = install(wheel, environment, repository)
    assert from_wheel and install(f"git+{repository.as_uri()}", environment, repository) == from_wheel

    printed = run(environment / "rlf", "demo", "--steps", "100", "--out", "demo.png", cwd=tmp_path).lower()
    assert all(row in printed for row in ("no labels", "uniform", "full feedback"))
    assert imread(tmp_path / "demo.png").std() > 0
