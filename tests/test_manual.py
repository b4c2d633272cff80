"""Every notebook has a place in the manual, with its outputs saved and with links that lead to files."""

import json
import re
import runpy
from pathlib import Path

import pytest

NBS = Path(__file__).parents[1] / "nbs"
PAGES = sorted(page for page in NBS.rglob("*.ipynb") if ".ipynb_checkpoints" not in page.parts)
CELLS = [(page, cell, "".join(cell["source"])) for page in PAGES for cell in json.loads(page.read_bytes())["cells"]]


def test_the_sidebar_lists_each_notebook_once():
    listed = re.findall(r"\S+\.ipynb", (NBS / "sidebar.yml").read_text(encoding="utf-8"))
    assert sorted(NBS / name for name in listed) == PAGES


def test_links_between_pages_exist():
    links = [
        (page, link)
        for page, cell, source in CELLS
        if cell["cell_type"] == "markdown"
        for link in re.findall(r"\]\(([^)#:\s]+)[)#]", source)
    ]
    assert len(links) > 100
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_cells_that_print_or_plot_have_their_output_saved():
    """The site is built from saved outputs, so a cell that was edited and not run again leaves a hole in its page."""
    shown = [
        (page, cell)
        for page, cell, source in CELLS
        if cell["cell_type"] == "code"
        and not re.search(r"^#\| *(hide|export|eval: false)|\Adef ", source, re.MULTILINE)
        and re.search(r"\b(print|plt\.show|display)\(|^\w+(\.round\(\d\))?\Z", source, re.MULTILINE)
    ]
    assert len(shown) > 100
    assert [(page.name, cell["id"]) for page, cell in shown if not cell["outputs"]] == []


def test_no_saved_output_shows_the_machine_or_the_kernel_that_made_it():
    """A library's warning brings its file's path along, and an object that a page defines prints as `__main__`'s."""
    texts = [
        (page.name, "".join(output.get("text") or output.get("data", {}).get("text/plain", "")))
        for page, cell, source in CELLS
        for output in cell.get("outputs", [])
    ]
    assert len(texts) > 100
    assert [name for name, text in texts if re.search(r"site-packages|/tmp/|__main__", text)] == []


@pytest.mark.parametrize(
    ("sources", "error", "words"),
    [
        (["#| hide\nimport math", "math.pi"], NameError, "math"),
        (["#| hide\nopen('a.csv', 'w').close()", "open('a.csv').close()"], FileNotFoundError, "a.csv"),
        (["import matplotlib.pyplot as plt\ny = [0]", "y.append(1)\nplt.plot(y)"], AssertionError, "another picture"),
        (["x = 1", "#| hide\nassert x == 2, 'a hidden check'"], AssertionError, "a hidden check"),
    ],
)
def test_a_guide_that_would_fail_its_reader_is_caught(tmp_path, sources, error, words):
    page = tmp_path / "page.ipynb"
    page.write_text(json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]}))
    with pytest.raises(error, match=words):
        runpy.run_path(str(NBS.parent / ".ci/run_guide.py"))["run_page"](page)
