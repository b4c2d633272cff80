"""The check that `make lint` runs on exports must be able to fail."""

import runpy
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
faults = runpy.run_path(str(ROOT / ".ci" / "check_exports.py"))["faults"]


def test_edited_missing_and_orphaned_modules_are_found(tmp_path):
    notebooks = [f"nbs/{name}.ipynb" for name in ("core/plots", "core/mdp", "data/files")]
    modules = [f"rlf_nb/{name}.py" for name in ("core/plots", "core/mdp", "data/errors")]
    for name in ["pyproject.toml", "settings.ini", *notebooks, *modules]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    with (tmp_path / "rlf_nb/core/mdp.py").open("a") as module:
        module.write("edited = True\n")

    assert faults(tmp_path) == [
        "rlf_nb/core/mdp.py is out of date: run `make export`",
        "rlf_nb/data/errors.py has no notebook: delete it",
        "rlf_nb/data/files.py is out of date: run `make export`",
    ]
