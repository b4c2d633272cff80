"""The README's Python runs as written, its scores are the measured ones, and its links lead somewhere."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rlf_nb.experiments.label_runs import with_shares
from rlf_nb.sweeps.results import read_sweep
from rlf_nb.tasks.ward import ward_return

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", README, re.DOTALL):
        exec(block, names)
    assert len(names["study"].labels) == 60 and ward_return(names["policy"]) > ward_return() + 5
    assert (tmp_path / "ward.onnx").is_file()
    assert np.abs(names["fit"].estimate - names["truth"]).mean() < 0.1


def test_the_links_exist():
    links = [link for link in re.findall(r"\]\(([^)#]+)", README) if "://" not in link]
    assert links and not [link for link in links if not (ROOT / link).exists()]


@pytest.mark.parametrize("name, first", [("training", "dmsd"), ("training_held_out", "acrobot")])
def test_the_suites_scores_are_those_of_the_results_file(name, first):
    runs = pd.read_csv(ROOT / f"nbs/results/{name}.csv")
    scores = runs[runs.chosen].groupby(["labels", "log"]).score.mean()
    logs = re.search(rf"^\| Log \| ({first} .*) \|$", README, re.MULTILINE)[1].split(" | ")
    assert set(logs) == set(scores[0].index)
    for title, labels in [("100 labels", 100), ("Every reward", 0)]:
        assert " | ".join([title, *(f"{scores[labels, log]:.2f}" for log in logs)]) in README


def test_the_shares_are_those_of_the_results_files():
    files = [read_sweep(ROOT / f"nbs/results/{name}.csv") for name in ("labels", "label_references")]
    runs = with_shares(pd.concat(files)).query("strategy == 'optimistic'")
    for title, domain in [("TwoRooms", "two-rooms"), ("Large maze", "large-maze"), ("Pendulum", "pendulum")]:
        labels, share, seeds = re.search(
            rf"^\| {title} .* \| (\d+) \| (\S+) \| (\d+) \|$", README, re.MULTILINE
        ).groups()
        shares = runs[(runs.domain == domain) & (runs.labels == int(labels))].share
        assert (f"{shares.mean():.2f}", len(shares)) == (share, int(seeds))
