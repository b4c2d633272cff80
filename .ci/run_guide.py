"""Run a page of the guide as a reader who copies its blocks would, then its hidden checks. `make test` runs this."""

import json
import re
import sys
import time
from contextlib import chdir, redirect_stdout
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt

HIDDEN = re.compile(r"^#\| *(hide|echo: false)", re.MULTILINE)


def run(source: str, place: str, names: dict) -> bytes:
    """Run a cell, and return the pixels of the pictures that it drew."""
    exec(compile(source, place, "exec"), names)
    pixels = BytesIO()
    for number in plt.get_fignums():
        plt.figure(number).savefig(pixels, format="raw")
    plt.close("all")
    return pixels.getvalue()


def run_page(page: Path) -> None:
    cells = [cell for cell in json.loads(page.read_bytes())["cells"] if cell["cell_type"] == "code"]
    sources = {f"{page}, code cell {number}": "".join(cell["source"]) for number, cell in enumerate(cells, 1)}
    hidden = [place for place, source in sources.items() if HIDDEN.search(source)]
    # A page that writes files has hidden cells to give Jupyter a scratch folder. Any other's checks run beside it.
    moves = [place for place in hidden if "os.chdir" in sources[place]]
    home = page.parent.resolve()
    names = {"__name__": "__main__"}
    with TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        with chdir(folder):
            for place, source in sources.items():
                if place not in hidden and (pixels := run(source, place, names)):
                    assert pixels == run(source, place, names), f"{place}: a second run draws another picture"
        with chdir(folder if moves else home):
            for place in hidden:
                if place not in moves:
                    run(sources[place], place, names)


if __name__ == "__main__":
    plt.switch_backend("agg")
    start = time.monotonic()
    run_page(Path(sys.argv[1]))
    print(f"{sys.argv[1]}: {time.monotonic() - start:.0f} secs")
