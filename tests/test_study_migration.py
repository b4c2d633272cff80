"""Studies that the first release wrote, of logs that now read differently. The fixtures are never regenerated."""

import json
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.cli.main import main
from rlf_nb.study import database

ARCHIVE = Path(__file__).parent / "fixtures" / "study_v1_readings.zip"
with ZipFile(ARCHIVE) as archive:
    CASES = sorted({name.partition("/")[0] for name in archive.namelist()})
pytestmark = pytest.mark.filterwarnings("ignore::rlf_nb.data.errors.DataWarning", "ignore:The log now reads")


@pytest.fixture
def facts(case, tmp_path, monkeypatch):
    with ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.startswith(f"{case}/")])
    monkeypatch.chdir(tmp_path / case)
    return json.loads(Path("facts.json").read_text())


def read(facts, name=None):
    return rlf.load(name or facts["log"], **facts["options"])


def assert_on_their_steps(study, data, given):
    """Each label is its logged step's own reward, and only those of steps that are gone have no row."""
    assert dict(study.labels) == {row: reward for row, reward in enumerate(data.rewards) if reward in given}
    assert sorted(study.status().unplaced.values()) == sorted(set(given) - set(data.rewards))
    told = study.history.query("event == 'tell'")
    assert sorted(told.reward) == sorted(given) and (told.row.isna() == ~told.reward.isin(data.rewards)).all()


def version():
    with closing(sqlite3.connect("a.rlf")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("case", CASES)
def test_labels_stay_on_their_steps_and_the_sheet_can_be_told_afterwards(facts):
    data = read(facts)
    with warnings.catch_warnings(record=True, action="always") as caught:
        study = rlf.Study(data.without_rewards(), "a.rlf")
    assert_on_their_steps(study, data, facts["told"])
    assert any("no longer transitions" in str(each.message) for each in caught) == bool(study.status().unplaced)
    assert sorted(data.rewards[study.pending]) == sorted(set(facts["out"]) & set(data.rewards)) and version() == 2
    assert study.read_sheet("sheet.csv").new == len(facts["out"])
    assert_on_their_steps(rlf.Study.open("a.rlf"), data, facts["told"] + facts["out"])


@pytest.mark.parametrize("case", CASES)
def test_the_sheet_can_be_told_first_and_without_the_log(facts):
    before = Path("a.rlf").read_bytes()
    Path(facts["log"]).rename("away")
    assert main(["status", "a.rlf"]) == 0 and Path("a.rlf").read_bytes() == before
    assert main(["tell", "a.rlf", "sheet.csv"]) == 0
    Path("away").rename(facts["log"])
    assert main(["ask", "a.rlf", "-n", "2", "--out", "next.csv"]) == 0
    assert_on_their_steps(rlf.Study.open("a.rlf"), read(facts), facts["told"] + facts["out"])


def edit_a_labelled_value(log, facts):
    name = "y" if "y" in log else "cell"
    return log.assign(**{name: log[name].mask(log.reward == facts["told"][1], 1 - log[name])})


def another(episode):
    return f"{episode}b" if isinstance(episode, str) else episode + 100


CHANGES = {
    "other values": lambda log, facts: log.assign(action=np.random.default_rng(0).permutation(log.action)),
    "one labelled value": edit_a_labelled_value,
    "twice as long": lambda log, facts: pd.concat([log, log.assign(episode=log.episode.map(another), reward=-1)]),
    "half as long": lambda log, facts: log[: len(log) // 2],
    "an episode less": lambda log, facts: log[log.episode != log.episode.iloc[50]],
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("case", ["unchanged", "newest first by date", "gap in dates", "twins newest first"])
def test_another_log_is_refused_and_nothing_changes(facts, change):
    before = Path("a.rlf").read_bytes()
    CHANGES[change](pd.read_csv("log.csv"), facts).to_csv("other.csv", index=False)
    with pytest.raises(ValueError, match="belongs to another dataset"):
        rlf.Study(read(facts, "other.csv").without_rewards(), "a.rlf")
    assert Path("a.rlf").read_bytes() == before


@pytest.mark.parametrize("case", ["newest first by date", "gap in dates"])
def test_a_log_that_has_also_grown_is_taken_when_asked(facts):
    CHANGES["twice as long"](pd.read_csv("log.csv"), facts).to_csv("log.csv", index=False)
    assert main(["extend", "a.rlf"]) == 0
    assert_on_their_steps(rlf.Study.open("a.rlf"), read(facts), facts["told"])


@pytest.mark.parametrize("case", ["newest first by date"])
def test_a_migration_that_fails_at_its_last_step_changes_nothing(facts, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    before = Path("a.rlf").read_bytes()
    monkeypatch.setattr(database, "write_settings", full)
    with pytest.raises(OSError, match="No space"):
        rlf.Study.open("a.rlf")
    assert Path("a.rlf").read_bytes() == before and version() == 1


@pytest.mark.parametrize("case", ["newest first by date"])
def test_a_study_that_may_not_be_written_still_opens(facts, monkeypatch):
    before, connect = Path("a.rlf").read_bytes(), sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda name, **options: connect(name.replace("=rw", "=ro"), **options))
    study = rlf.Study.open("a.rlf")
    assert_on_their_steps(study, read(facts), facts["told"])
    with pytest.raises(PermissionError, match="read-only"):
        study.read_sheet("sheet.csv")
    assert Path("a.rlf").read_bytes() == before
