"""Every notebook has a place in the manual, and its links lead to files that exist."""

import json
import re
from pathlib import Path

NBS = Path(__file__).parents[1] / "nbs"
PAGES = sorted(page for page in NBS.rglob("*.ipynb") if ".ipynb_checkpoints" not in page.parts)


def test_the_sidebar_lists_each_notebook_once():
    listed = re.findall(r"\S+\.ipynb", (NBS / "sidebar.yml").read_text(encoding="utf-8"))
    assert sorted(NBS / name for name in listed) == PAGES


def test_links_between_pages_exist():
    links = [
        (page, link)
        for page in PAGES
        for cell in json.loads(page.read_bytes())["cells"]
        if cell["cell_type"] == "markdown"
        for link in re.findall(r"\]\(([^)#:\s]+)[)#]", "".join(cell["source"]))
    ]
    assert len(links) > 100
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
