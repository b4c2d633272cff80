"""No answer is lost to a kill, a full disk or a race.

The scenarios fork, which is unsafe once JAX has started its threads. So they run in a fresh process, with this file
as the script.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
import traceback
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import rlf_nb as rlf

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
BATCH = 10


def walk(count):
    steps = np.random.default_rng(0).normal(size=(count + 1, 2))
    positions = np.sin(0.1 * steps.cumsum(axis=0))
    return rlf.Transitions(positions[:-1], steps[1:], positions[1:])


def reward(rows):
    return np.sin(np.asarray(rows) / 100)


def first(count):
    return dict(enumerate(reward(range(count)).tolist()))


def fork(work):
    """Start `work(say)` in a child, and return its id and what it says, a JSON value a line."""
    read, write = os.pipe()
    if (child := os.fork()) == 0:
        try:
            work(lambda value: os.write(write, json.dumps(value).encode() + b"\n"))
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(write)
    return child, map(json.loads, os.fdopen(read))


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def assert_sound(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    study = rlf.Study(walk(40_000), path)
    assert study.history.row.tolist() == [question.rows[0] for question in study.answers]
    assert (study.history.groupby("batch").size() == BATCH).all()


@cache
def of_any_kind(row):
    """A question that starts at this row, and its answer."""
    return [
        (rlf.Question("row", row), row / 7),
        (rlf.Question("total", [row, row + 1]), -row / 7),
        (rlf.Question("rating", [row, row + 1], levels=7), 1 + row % 7),
        (rlf.Question("comparison", [row, row + 1], [row + 5]), row % 3 / 2),
    ][row % 4]


def kills(path):
    data, draw, stored, mid_write = walk(40_000), random.Random(0), 0, 0
    study, journal = rlf.Study(data, path), Path(f"{path}-journal")

    def tell(start):
        study.tell(*zip(*map(of_any_kind, range(start, start + BATCH)), strict=True), by=f"rater {start // BATCH}")

    began = time.perf_counter()
    for stored in range(BATCH, 6 * BATCH, BATCH):
        tell(stored - BATCH)
    one_tell = (time.perf_counter() - began) / 5  # only to spread the kills over a few calls on any disk

    def tell_until_killed(say):
        for start in range(stored, stored + 15 * BATCH, BATCH):
            tell(start)
            say(start + BATCH)
        signal.pause()

    for _ in range(200):
        child, said = fork(tell_until_killed)
        acknowledged = [next(said)]
        time.sleep(draw.uniform(0, 2 * one_tell))
        os.kill(child, signal.SIGKILL)
        assert finish(child) == -signal.SIGKILL
        acknowledged += said
        mid_write += journal.exists()
        stored = len(study.answers)  # a handle reads only what is new to it; a fresh one reads it all below
        assert stored - acknowledged[-1] in (0, BATCH)  # the last batch may be stored but not yet acknowledged
    told = [(event.question, event.answer, event.rater) for event in rlf.Study(data, path).status().told]
    assert told == [(*of_any_kind(row), f"rater {row // BATCH}") for row in range(stored)]
    assert_sound(path)
    assert mid_write >= 5, "the kills missed the writes, so this proved nothing"
    print(f"200 kills, {mid_write} in the middle of a write; {stored} answers intact")


def full_disk(path):
    import resource

    data, stored = walk(40_000), 0
    study = rlf.Study(data, path)

    def tell_until_full(say):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        start = stored
        with pytest.raises(OSError, match="disk is full.*earlier labels are safe"):
            while True:
                study.tell(rows := range(start, start + BATCH), reward(rows))
                start += BATCH
        say(start)

    for limit in range(0, 120_000, 3_001):  # the space runs out in the journal at first, and later in the file
        child, said = fork(tell_until_full)
        (stored,) = said
        assert finish(child) == 0 and rlf.Study(data, path).labels == first(stored), limit
    assert stored > 100
    study.tell(rows := range(stored, stored + BATCH), reward(rows))  # with space again
    assert_sound(path)


def race(path):
    """Three processes create one study at once; two ask and tell, and one runs."""
    data = walk(400)
    rlf.Study(data, strategy="uniform").ask()  # so that the children start warm

    def ask_and_tell(say):
        study = rlf.Study(data, path, strategy="uniform")
        for _ in range(20):
            say((rows := study.ask(4)).tolist())
            study.tell(rows, reward(rows))

    def run(say):
        rlf.Study(data, path, strategy="uniform").run(lambda rows: say(rows.tolist()) and reward(rows), 200, batch=4)

    children = [fork(work) for work in (ask_and_tell, ask_and_tell, run)]
    handed = [row for _, said in children for rows in said for row in rows]
    assert [finish(child) for child, _ in children] == [0, 0, 0]
    assert len(handed) == len(set(handed)) >= 200
    assert rlf.Study(data, path).labels == pytest.approx(dict(zip(handed, reward(handed), strict=True)))


def killed_run(path):
    """A run's rows are its own while it lives, and the next run's first once it is killed."""
    data = walk(400)
    study = rlf.Study(data, path, strategy="uniform")
    child, said = fork(lambda say: study.run(lambda rows: say(rows.tolist()) and signal.pause(), 20))
    try:
        held = next(said)
        study.run(reward, 15)
        assert study.pending.tolist() == held and len(study.labels) == 10  # the rest of the budget is promised
    finally:
        os.kill(child, signal.SIGKILL)
        finish(child)
    study.run(reward, 15)
    assert list(study.labels)[10:] == held and os.listdir(path.parent) == [path.name]


def shared_budget(path):
    """Three runs with slow oracles start one study at once, and pay for the budget between them."""
    data = walk(400)

    def run(say):
        study = rlf.Study(data, path, strategy="uniform")
        study.run(lambda rows: say(rows.tolist()) and (time.sleep(0.05) or reward(rows)), 47, batch=5)

    children = [fork(run) for _ in range(3)]
    paid = [row for _, said in children for rows in said for row in rows]
    assert [finish(child) for child, _ in children] == [0, 0, 0]
    assert sorted(paid) == sorted(rlf.Study(data, path).labels) and len(paid) == 47


def killed_at_birth(path):
    """A study that is being made is either absent or whole."""
    data, draw = walk(50), random.Random(0)

    def make(say):
        say("ready")
        rlf.Study(data, path)
        signal.pause()

    for _ in range(30):
        child, said = fork(make)
        next(said)
        time.sleep(draw.uniform(0, 0.02))
        os.kill(child, signal.SIGKILL)
        finish(child)
        assert not rlf.Study(data, path).labels
        path.unlink()


SCENARIOS = [kills, full_disk, race, killed_run, shared_budget, killed_at_birth]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return subprocess.run(
        [sys.executable, __file__, tmp_path_factory.mktemp("studies")], capture_output=True, text=True
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_nothing_is_lost(scenario, played):
    assert f"{scenario.__name__} passed" in played.stdout.splitlines(), played.stderr


def test_sqlites_own_report_of_a_full_disk(tmp_path, monkeypatch):
    study, connect = rlf.Study(walk(2_000), tmp_path / "a.rlf", strategy="uniform"), sqlite3.connect
    study.tell(range(10), reward(range(10)))

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")  # raised to the present size
        return db

    rows = study.ask(500)
    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(OSError, match="the disk is full; free some space"):
        study.tell(rows, reward(rows))
    assert study.labels == first(10) and study.pending.tolist() == rows.tolist()


@pytest.mark.parametrize("kept", [0, 1, 50, 4096, -4096, -100, -1])
def test_a_study_that_was_cut_off_is_refused(tmp_path, kept):
    rlf.Study(walk(400), path := tmp_path / "a.rlf").tell(range(300), reward(range(300)))
    path.write_bytes(cut := path.read_bytes()[:kept])
    for reopen in (lambda: rlf.Study(walk(400), path), lambda: rlf.Study.open(path, "log.csv")):
        with pytest.raises(ValueError, match="damaged or cut off"):
            reopen()
    assert path.read_bytes() == cut


if __name__ == "__main__":
    for scenario in SCENARIOS:
        (folder := Path(sys.argv[1], scenario.__name__)).mkdir()
        try:
            scenario(folder / "a.rlf")
            print(f"{scenario.__name__} passed", flush=True)
        except Exception:
            traceback.print_exc()
