"""Fail unless rlf_nb/ is what the notebooks export. The export goes to a scratch copy, so the checkout is untouched."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def modules(root: Path) -> dict[str, str]:
    files = [file for file in (root / "rlf_nb").rglob("*.py") if file.name not in ("__init__.py", "_modidx.py")]
    return {file.relative_to(root).as_posix(): file.read_text(encoding="utf-8") for file in files}


def faults(root: Path) -> list[str]:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copytree(root / "nbs", scratch / "nbs")
        for name in ("pyproject.toml", "settings.ini"):
            shutil.copy(root / name, scratch)
        subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=scratch, check=True)
        fresh = modules(scratch)
    present = modules(root)
    stale = [f"{name} is out of date: run `make export`" for name, text in fresh.items() if present.get(name) != text]
    return sorted(stale + [f"{name} has no notebook: delete it" for name in present.keys() - fresh.keys()])


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path.cwd())) or None)
