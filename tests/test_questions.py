"""Totals, ratings and comparisons, through everything that a study does."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rlf_nb as rlf
from rlf_nb.cli.main import main

KINDS = ["total", "rating", "comparison"]
pytestmark = pytest.mark.filterwarnings("ignore::rlf_nb.data.errors.DataWarning")


def rooms(count=30):
    """Rooms that are heated at random, and are best at 20 degrees. Each day's reward is never logged."""
    rng = np.random.default_rng(0)
    lines = []
    for room in range(count):
        degrees = rng.uniform(15, 25)
        for step in range(12):
            change = rng.choice([-1, 0, 1])
            lines.append((f"R{room}", step, degrees, ["cool", "leave", "heat"][change + 1], degrees + change))
            degrees += change
    return pd.DataFrame(lines, columns=["room", "step", "degrees", "action", "next_degrees"]).round(2)


def comfort(data):
    return -np.abs(data.next_observations[:, 0].astype(float) - 20)


def judge(data, questions):
    def answer(question):
        first, second = (comfort(data)[rows].sum() for rows in (question.rows, question.other))
        stars = np.clip(question.levels + np.ceil(first / len(question.rows)), 1, question.levels)
        return {"comparison": first > second, "rating": stars}.get(question.kind, first)

    return [float(answer(question)) for question in questions]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rooms().to_csv("log.csv", index=False)
    return rlf.Study(rlf.load("log.csv", episode="room"), "a.rlf", strategy="uniform")


@pytest.fixture
def run(study, capsys):
    def run(command, fails=False):
        status = main(shlex.split(command))
        out, err = capsys.readouterr()
        assert bool(status) == fails and "RLF_TRACEBACK" not in err, err
        return err if fails else out

    return run


@pytest.mark.parametrize("kind", KINDS)
def test_a_question_is_asked_told_undone_and_skipped(study, kind):
    first, second, third = asked = study.ask(3, kind=kind, length=4)
    assert rlf.Study.open("a.rlf").pending == asked and all(len(each.rows) == 4 for each in asked)
    study.tell([first, second], answers := judge(study.data, [first, second]), by="ward 3")
    study.retract(second)
    study.skip(third)
    reopened = rlf.Study.open("a.rlf")
    assert (reopened.answers, reopened.pending, reopened.skipped) == ({first: answers[0]}, [second], [third])
    told = reopened.history.query("event == 'tell'")
    assert told[["kind", "row", "answer", "by"]].values.tolist() == [
        [kind, each.rows[0], answer, "ward 3"] for each, answer in zip(asked, answers, strict=False)
    ]
    reopened.release([second, third])
    assert not len(study.pending) and not len(study.skipped)


@pytest.mark.parametrize("order", [["step", "room"], ["degrees"]])
def test_stretches_follow_the_episodes_of_a_log_in_any_order(order):
    data = rlf.load(rooms().sort_values(order), episode="room")
    stretches = [
        rows for each in rlf.Study(data).ask(6, kind="comparison", length=4) for rows in (each.rows, each.other)
    ]
    assert all(
        len(set(data.episode[rows])) == 1 and np.diff(data.step[rows]).tolist() == [1, 1, 1] for rows in stretches
    )


def test_one_budget_counts_every_kind(study):
    seen = []

    def answer(questions):
        seen.extend(question.kind for question in questions)
        return judge(study.data, questions)

    left = study.ask(2, kind="rating", levels=3, length=4)
    study.run(lambda rows: comfort(study.data)[rows], 4)
    study.run(answer, 9, kind="comparison", length="episode")
    assert study.pending == left and all(len(each.other) == 12 for each in list(study.answers)[4:])
    study.run(answer, 12, kind="rating", length=4)
    study.run(answer, 20, kind="auto", costs={"total": 1, "row": 1}, length=4)
    assert seen[:8] == ["comparison"] * 5 + ["rating"] * 3 and set(seen[8:]) == {"total", "row"}
    assert list(study.answers)[9:11] == left and list(study.answers)[11].levels == 3 and len(study.answers) == 20


def test_a_bad_answer_or_question_is_refused_and_nothing_is_lost(study):
    pair, stars = rlf.Question("comparison", [0, 1], [20, 21]), rlf.Question("rating", [3, 4])
    study.tell([pair, stars], [1, 5], by="day")
    before = Path("a.rlf").read_bytes()
    for question, answer, message in [
        (rlf.Question("total", range(10, 14)), 1, "crosses the end of an episode"),
        (rlf.Question("comparison", [0, 1], [23, 24]), 1, "crosses the end of an episode"),
        (rlf.Question("total", [359, 360]), 1, "no row 360"),
        (rlf.Question("comparison", [0], [1]), 2, "off the scale"),
        (rlf.Question("comparison", [0], [1]), 0.7, "off the scale"),
        *((rlf.Question("rating", [5]), answer, "from 1 to 5") for answer in (0, 6, 2.5)),
        (rlf.Question("total", [5]), np.nan, "NaN"),
        (pair, 0, "already answered A by day"),
        (rlf.Question("comparison", [21, 20], [0, 1]), 1, "already answered B by day"),
        (stars, 4, "already answered 5"),
    ]:
        for by in ("day", None):
            with pytest.raises(ValueError, match=message):
                study.tell([rlf.Question("total", [30, 31]), question], [1.5, answer], by=by)
    assert Path("a.rlf").read_bytes() == before


def test_a_run_keeps_the_answers_beside_one_that_is_off_its_scale(study):
    with pytest.raises(ValueError, match="answered 9.0 for the rating.*from 1 to 5"):
        study.run(lambda questions: [1, 2, 9, 4, 5], 5, kind="rating")
    assert list(study.answers.values()) == [1, 2, 4, 5] and len(study.pending) == 1


@pytest.mark.parametrize("kind", [*KINDS, "auto"])
def test_a_sheet_comes_back_after_the_log_grew(study, run, kind):
    assert "one-pictures.html" in run(f"ask a.rlf --kind {kind} --length 4 -n 12 -o one.csv")
    asked = study.pending
    sheet = pd.read_csv("one.csv").assign(answer=judge(study.data, asked))
    assert all(query in Path("one-pictures.html").read_text(encoding="utf-8") for query in sheet["query"])
    rooms(40).sort_values(["room", "step"], ascending=[False, True]).to_csv("log.csv", index=False)
    run("extend a.rlf")
    sheet[::-1][2:].to_csv("one.csv", index=False)
    assert "10 new answers" in run("tell a.rlf one.csv --by day")
    grown = rlf.Study.open("a.rlf")
    assert list(grown.answers.values()) == pytest.approx(judge(grown.data, grown.answers))
    assert len(set(grown.answers) - set(asked)) >= 5  # the row numbers did change
    assert "by day: 10" in run("status a.rlf --history events.csv") and "pending in one.csv: 2" in run("status a.rlf")
    assert "has no column 'reward'" in run("tell a.rlf events.csv", fails=True)
    assert "Released 2 questions" in run("release a.rlf one.csv")
    assert "Go on" in run("report a.rlf -o report.html")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ask new.rlf --data log.csv --kind pairs", "'comparison'"),
        ("ask a.rlf --length 5", "--kind"),
        ("ask a.rlf --kind total --length long", "'episode'"),
        ("ask a.rlf --kind rating --levels 1", "from 2"),
        ("ask a.rlf --kind auto --costs total", "comparison=1"),
        ("ask a.rlf --kind total --columns damp", "'damp'"),
        ("tell-outcomes a.rlf degrees", "read as an observation"),
        ("tell-outcomes a.rlf yield", "no column 'yield'"),
        ("tell-comparisons a.rlf log.csv", "no column 'first'"),
    ],
)
def test_a_mistake_changes_no_file(run, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(command, fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_outcomes_alone_give_a_policy(run):
    log = rooms(60)
    totals = (-(log.next_degrees - 20).abs()).groupby(log.room).transform("sum")
    log.assign(comfort=totals.where(log.step == 11)).to_csv("rooms.csv", index=False)
    assert "60 new outcomes" in run("tell-outcomes b.rlf comfort --data rooms.csv --episode room")
    assert "with 60 totals" in run("train b.rlf --steps 1500")
    policy = rlf.Policy.load("policy.safetensors")
    assert [policy({"degrees": degrees}) for degrees in (17, 23)] == ["heat", "cool"]


def test_a_mistyped_total_is_found_by_its_sheet_and_line(study, run):
    run("ask a.rlf --kind total --length 3 -n 40 -o one.csv")
    sheet = pd.read_csv("one.csv").assign(answer=judge(study.data, study.pending))
    slip = sheet.answer.idxmin()
    sheet.loc[slip, "answer"] *= 100
    sheet.to_csv("one.csv", index=False)
    run("tell a.rlf one.csv")
    said = run("report a.rlf")
    assert f"one.csv, line {slip + 2}: {sheet['query'][slip]}" in said and f"room {sheet.room[slip]})" in said


def test_a_wide_log_is_shown_by_its_ids_and_the_users_picture(tmp_path):
    rng = np.random.default_rng(0)
    embedded = rng.normal(size=(121, 2)).cumsum(axis=0) @ rng.normal(size=(2, 400))
    frames = {"frame": [f"{row}.png" for row in range(120)]}
    data = rlf.Transitions(embedded[:-1], rng.integers(2, size=120), embedded[1:], ids=frames)
    study = rlf.Study(data, strategy="uniform")
    rows = study.write_sheet(tmp_path / "one.csv", 12, draw=lambda data, row: Image.new("L", (4, 4), row))
    study.write_sheet(tmp_path / "two.csv", 2, kind="comparison", length=3, columns=data.observation_names[7])
    assert list(pd.read_csv(tmp_path / "one.csv")) == ["query", "reward", "episode", "step", "frame", "action"]
    assert len(pd.read_csv(tmp_path / "two.csv").columns) == 15
    assert (tmp_path / "one-pictures.html").read_text(encoding="utf-8").count("<img") == 12
    study.tell(rows, embedded[rows, 0])
    assert study.report().drivers.index.tolist() == ["observation_*", "action"]
