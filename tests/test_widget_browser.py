"""The labelling widget and the report, in real JupyterLab and a real browser.

Set RLF_SCREENSHOTS to a folder to keep pictures of what the browser showed.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import rlf_nb as rlf

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt-get install chromium")
PATIENCE = 180  # seconds; only a failure waits this long
MARKUP = "<img src=x onerror='window.ran=1'>"
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture
def study(tmp_path):
    """A study of a log whose names and cells would run, if they were taken for markup or formulas."""
    rng, step = np.random.default_rng(0), np.arange(300) % 30
    level = np.sin(step / 4 + np.repeat(rng.uniform(0, 6, 10), 30)).round(3)
    notes, valve = rng.choice(["=1+1", MARKUP], 300), rng.choice(["open", "shut"], 300)
    log = pd.DataFrame({"episode": np.arange(300) // 30, "step": step, "level": level, "<script>": notes})
    log.assign(valve=valve, tank=f"=A1 $x$ {MARKUP}").to_csv(tmp_path / "log.csv", index=False)
    with pytest.warns(UserWarning, match="dropped|left out"):
        return rlf.Study.open(tmp_path / "a.rlf", tmp_path / "log.csv", {"actions": "valve", "ids": "tank"})


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1200, "height": 900}) as page:
        yield page


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook in a JupyterLab of our own, which shares nothing with the user's."""
    cells = [
        "import rlf_nb as rlf\nstudy = rlf.Study.open('a.rlf')\nstudy.widget(budget=7, batch=3)",
        "study",
        "import time\nstudy.widget(draw=lambda data, row: time.sleep(0.5) or 'slowly drawn')",
        "study.widget(kind='comparison', length=8, by='night', budget=20)",
        "import matplotlib.pyplot as plt\n"
        "def draw(data, rows):\n    plt.figure(figsize=(2 + rows[0] % 5, 2))\n    plt.plot(rows)\n    plt.show()\n"
        "study.widget(kind='rating', levels=4, length=8, draw=draw)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "label.ipynb")
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / ".jupyter" / name) for name in names}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = [
        *(
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            "--port=0",
            f"--IdentityProvider.token={secrets.token_hex()}",
        ),
        *("--LabApp.news_url=", "--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with (tmp_path / "lab.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=environment, stdout=log, stderr=log
        )
    try:
        record, deadline = (
            Path(environment["JUPYTER_RUNTIME_DIR"], f"jpserver-{server.pid}.json"),
            time.time() + PATIENCE,
        )
        while not (record.exists() and record.read_text().rstrip().endswith("}")):
            assert server.poll() is None and time.time() < deadline, (tmp_path / "lab.log").read_text()
            time.sleep(0.2)
        yield "{url}lab/tree/label.ipynb?token={token}".format(**json.loads(record.read_text()))
    finally:
        server.terminate()
        server.wait(PATIENCE)


def keep(page, name):
    if folder := os.environ.get("RLF_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def run_cell(page, index):
    page.locator(".jp-Notebook .jp-InputPrompt").nth(index).click()
    page.keyboard.press("Control+Enter")


def test_labelling_by_keyboard_in_jupyterlab(study, lab, page):
    page.goto(lab, timeout=1000 * PATIENCE)
    expect(page.get_by_text("| Idle")).to_be_visible()
    run_cell(page, 0)
    widget = page.locator(".jp-OutputArea-output > .widget-vbox")
    entry = widget.get_by_placeholder("reward, then Enter")
    expect(widget).to_contain_text("0 of 7 labelled")
    first, second, third = study.pending

    def press(keys, then):
        page.keyboard.type(keys)
        expect(widget).to_contain_text(then)
        expect(entry).to_be_focused()
        expect(entry).to_have_value("")

    for text in ("<script>", "=A1 $x$", "level"):
        expect(widget).to_contain_text(text)
    expect(widget.locator("img")).to_have_count(0)
    expect(widget.get_by_role("img", name="level")).to_be_visible()

    entry.click()
    press("0.123456789\n", f"1 of 7 labelled, 0 skipped. Now row {second}.")  # as fast as keys can come
    assert study.labels == {first: 0.123456789}
    press("s\n", f"1 of 7 labelled, 1 skipped. Now row {third}.")
    press("seven\n", "'seven' was not stored")
    press("70\n", "2 of 7 labelled")  # the last of its batch, so new rows are chosen
    press("u\n", f"1 of 7 labelled, 1 skipped. Now row {third}.")

    page.keyboard.type("-0,")  # leaving the box stores nothing, and keeps what was typed
    widget.get_by_text("level", exact=True).click()
    entry.click()
    page.keyboard.press("End")
    press("5\n", "2 of 7 labelled")
    assert study.labels == {first: 0.123456789, third: -0.5} and study.skipped.tolist() == [second]
    keep(page, "widget")

    page.keyboard.type("3")
    widget.get_by_role("button", name="Save").click()
    expect(widget).to_contain_text("3 of 7 labelled")
    widget.get_by_role("button", name="Skip").click()
    expect(widget).to_contain_text("3 of 7 labelled, 2 skipped")
    widget.get_by_role("button", name="Undo").click()
    expect(widget).to_contain_text("3 of 7 labelled, 1 skipped")

    for count in range(4, 8):
        press(f"{count}\n", f"{count} of 7 labelled")
    expect(widget).to_contain_text("Done.")
    assert list(study.labels.values()) == [0.123456789, -0.5, 3, 4, 5, 6, 7]

    run_cell(page, 1)
    summary = page.locator(".jp-Cell").nth(1).locator(".jp-OutputArea-output")
    expect(summary).to_contain_text("7 labels")
    expect(summary.locator("img").first).to_have_js_property("naturalWidth", 462)
    summary.scroll_into_view_if_needed()
    keep(page, "study")
    assert page.evaluate("window.ran") is None
    race(study, page)
    compare(study, page)
    rate(study, page)


def race(study, page):
    """Outrun a kernel that takes half a second over each row."""
    run_cell(page, 2)
    widget = page.locator(".jp-Cell").nth(2).locator(".jp-OutputArea-output > .widget-vbox")
    entry = widget.get_by_placeholder("reward, then Enter")

    def settled(count, skipped=1):
        """Wait for these counts, and then for the pause after which keys count again."""
        expect(widget).to_contain_text(f"{count} labelled, {skipped} skipped")
        expect(widget.get_by_role("button", name="Skip")).to_be_enabled()
        page.wait_for_timeout(400)
        return list(study.labels.values())[7:]

    settled(7)
    entry.click()
    page.keyboard.type("-1\n-")  # the next answer is begun at once, and finished when its row has come
    settled(8)
    page.keyboard.type("1\n")
    assert settled(9) == [-1, -1]

    # A burst goes on after the next row has come. The page's clock stands still, so that load makes no pause in it.
    page.evaluate("() => { const now = performance.now(); performance.now = () => now; }")
    page.keyboard.type("2\n" + "-3\n" * 3)
    expect(widget).to_contain_text("10 labelled")
    page.keyboard.type("-3\n" * 3)
    page.evaluate("() => { delete performance.now; }")
    assert settled(10) == [-1, -1, 2]
    expect(entry).to_have_value("-3")
    page.keyboard.press("Enter")
    assert settled(11) == [-1, -1, 2, -3]

    rows = list(study.labels)
    widget.get_by_role("button", name="Undo").dblclick()
    assert settled(10) == [-1, -1, 2]
    page.keyboard.type("u\n")
    settled(9)
    page.keyboard.type("20\n")
    settled(10)
    expect(widget).to_contain_text("It had -3")
    keep(page, "undone")
    page.keyboard.press("Enter")
    assert settled(11) == [-1, -1, 20, -3] and list(study.labels) == rows

    shown = study.pending[0]
    widget.get_by_role("button", name="Skip").dblclick(delay=50)
    settled(11, skipped=2)
    assert study.skipped[1:].tolist() == [shown]

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for cells, then in [("1\n250\n", ""), ("-4.5\r\n", "-4.5")]:
        page.evaluate("text => navigator.clipboard.writeText(text)", cells)
        page.keyboard.press("ControlOrMeta+v")
        expect(widget).to_contain_text("one cell at a time")
        expect(entry).to_have_value(then)
    page.keyboard.press("Enter")
    assert settled(12, skipped=2) == [-1, -1, 20, -3, -4.5]


def compare(study, page):
    """Arrow keys answer, the layout holds still, and the counter follows another process."""
    run_cell(page, 3)
    widget = page.locator(".jp-Cell").nth(3).locator(".jp-OutputArea-output > .widget-vbox")
    expect(widget).to_contain_text("12 of 20 answered")
    widget.get_by_label("answer").click()
    heights = {widget.bounding_box()["height"]}
    for count, key in enumerate(["ArrowLeft", "ArrowRight", "ArrowDown"], 13):
        expect(widget.get_by_role("button", name="Tie")).to_be_enabled()
        page.keyboard.press(key)
        page.keyboard.press(key)  # too soon to have seen the next pair
        expect(widget).to_contain_text(f"{count} of 20 answered")
        heights.add(widget.bounding_box()["height"])
    told = [(event.answer, event.rater) for event in study.status().told[12:]]
    assert told == [(1, "night"), (0, "night"), (0.5, "night")] and len(heights) == 1
    study.tell(rlf.Question("total", [0, 1]), 2.5)
    expect(widget).to_contain_text("16 of 20 answered")
    keep(page, "comparison")
    page.keyboard.press("ControlOrMeta+b")  # hide the file browser
    page.set_viewport_size({"width": 390, "height": 900})
    widget.scroll_into_view_if_needed()
    keep(page, "comparison-narrow")
    page.set_viewport_size({"width": 1200, "height": 900})


def rate(study, page):
    """A picture that ends in plt.show() changes with the question, inside the widget."""
    run_cell(page, 4)
    cell = page.locator(".jp-Cell").nth(4)
    widget = cell.locator(".jp-OutputArea-output > .widget-vbox")
    expect(widget.locator("img")).to_have_count(1)
    first, height = widget.locator("img").get_attribute("src"), widget.bounding_box()["height"]
    widget.get_by_role("button", name="4", exact=True).click()
    expect(widget).to_contain_text("Stored 4")
    expect(widget.locator("img")).not_to_have_attribute("src", first)
    expect(widget.locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(cell.locator(".jp-OutputArea-output img")).to_have_count(1)
    assert widget.bounding_box()["height"] == height and study.status().told[-1].answer == 4
    widget.locator("img").scroll_into_view_if_needed()
    keep(page, "rating")
    assert page.evaluate("window.ran") is None


def test_the_saved_report_needs_nothing_else_and_runs_nothing(study, page, tmp_path):
    for rows in np.arange(0, 290, 10)[:28].reshape(4, 7):
        study.tell(rows, study.describe(rows).level * np.where(rows == 50, 1000, 1))
    study.report().save(path := tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    for text in ("Check 1 label first", "=A1 $x$", MARKUP):
        expect(page.locator("body")).to_contain_text(text)
    assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth > 0)") == [True] * 3
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    keep(page, "report")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(255, 255, 255)"
