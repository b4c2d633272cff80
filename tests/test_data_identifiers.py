"""Columns that name episodes are no observations, and keep different patients' rows apart. Features stay."""

import numpy as np
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.cli.main import main
from rlf_nb.data.errors import DataWarning
from rlf_nb.study.identity import identify
from rlf_nb.study.migration import match_former

pytestmark = [
    pytest.mark.filterwarnings("error::rlf_nb.data.errors.DataWarning"),
    pytest.mark.filterwarnings("ignore:dropped", "ignore:the rows were put in order"),
]


def ward(count=24):
    """Stays of several lengths, half of which end with a flag. The fever falls by a quarter a day."""
    rng = np.random.default_rng(0)
    days = rng.integers(4, 9, count)
    episode, day = np.repeat(np.arange(count), days), np.concatenate([np.arange(length) for length in days])
    kg, fever = rng.integers(50, 100, count)[episode], rng.permutation(count)[episode] / 4 + 37 - day / 4
    done = (day == days[episode] - 1) & (episode % 2 == 0)
    return pd.DataFrame({"episode": episode, "day": day, "kg": kg, "fever": fever, "action": day % 2, "done": done})


WARD = ward()
EPISODE = WARD.episode
IDS = {
    "Patient": EPISODE * 5,
    "patient_id": EPISODE + 100,
    "Akte": 1000 + 7 * EPISODE + EPISODE % 3,
    "bed tag": "B" + EPISODE.astype(str),
}
FORMS = {
    "flags alone": lambda log: log.drop(columns="day"),
    "flags and days": lambda log: log,
    "day by day": lambda log: log.sort_values("day", kind="stable"),
    "newest first": lambda log: log.sort_values("day", kind="stable")[::-1],
    "shuffled": lambda log: log.sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", IDS)
def test_an_id_stands_in_for_the_episode(name, form):
    with pytest.warns(DataWarning, match=f"'{name}' (is taken for the episode|differs in each)"):
        data = rlf.load(FORMS[form](WARD.drop(columns="episode").assign(**{name: IDS[name]})))
    in_no_order = name == "Akte" and form in ("newest first", "shuffled")  # then nothing tells it from an income
    assert name in data.ids and (name in data.observation_names) == in_no_order
    columns = [data.observation_names.index(column) for column in ("kg", "fever")]
    assert data.has_next.sum() == len(WARD) - 24
    assert ((data.next_observations - data.observations)[data.has_next][:, columns] == [0, -0.25]).all()


@pytest.mark.parametrize("name", ["Patient", "Akte", "bed tag"])
def test_an_id_beside_the_episode_is_not_observed_unless_it_is_named(name):
    log = WARD.assign(**{name: IDS[name]})
    with pytest.warns(DataWarning, match=f"'{name}' will be kept as ids"):
        data = rlf.load(log)
    assert data.fingerprint() == rlf.load(WARD).fingerprint() and name in data.ids
    assert rlf.load(log, observations=["fever", name]).observation_names == ("fever", name)
    assert name in rlf.load(log, categorical=name).observation_names


def test_runs_are_kept_apart_though_the_clock_runs_on():
    log = WARD[["kg", "fever", "action"]].assign(run=EPISODE, timestamp=1.77e9 + 60 * WARD.index)
    with pytest.warns(DataWarning, match="'run' is taken for the episode"):
        data = rlf.load(log)
    assert len(data) == len(WARD) - 24 and (data.next_observations - data.observations == [0, -0.25]).all()


@pytest.mark.parametrize("form", ["flags and days", "newest first", "shuffled"])
@pytest.mark.parametrize("name", ["Record no.", "Record #", "Seq", "Lfd. Nr.", "Event"])
def test_a_record_number_is_not_observed(tmp_path, name, form):
    FORMS[form](WARD.assign(**{name: [f"{row:05}" for row in WARD.index]})).to_csv(tmp_path / "log.csv", index=False)
    with pytest.warns(DataWarning, match="kept as ids of the rows"):
        data = rlf.load(tmp_path / "log.csv", step="day")
    assert data.observation_names == ("kg", "fever") and "00001" in data.ids[name]
    assert name in rlf.load(tmp_path / "log.csv", step="day", observations=["fever", name]).observation_names


def test_a_meter_is_not_observed_and_a_sorted_total_is():
    log = WARD.assign(**{"Energy (kWh)": WARD.fever.cumsum()})
    with pytest.warns(DataWarning, match="a running total never repeats"):
        assert rlf.load(log).fingerprint() == rlf.load(WARD).fingerprint()
    log = WARD.assign(total=np.random.default_rng(0).random(len(WARD))).sort_values("total")
    assert "total" in rlf.load(log).observation_names
    assert "total" in rlf.load(log[["kg", "total", "action"]], episode_length=1).observation_names


def test_a_flag_under_a_name_of_its_own_is_pointed_out():
    log = WARD.rename(columns={"done": "Discharged"})
    with pytest.warns(DataWarning, match="pass terminated='Discharged'"):
        rlf.load(log)
    assert rlf.load(log, terminated="Discharged").terminated.sum() == 12


def test_a_column_that_may_be_the_reward():
    log = WARD.assign(Score=-WARD.fever)
    with pytest.warns(DataWarning, match="'Score' is read as an observation"):
        rlf.load(log)
    log = log.assign(Score=log.Score.where(WARD.day == 1))
    with pytest.raises(rlf.DataError, match="'Score' is mostly empty"):
        rlf.load(log)
    assert rlf.load(log, rewards="Score").labelled.sum() == 24
    assert "Score" in rlf.load(log, rewards=[]).observation_names
    assert "Score" not in rlf.load(log, ids="Score").observation_names


def test_a_table_in_a_textbooks_letters():
    data = rlf.load(pd.DataFrame({"episode": EPISODE, "s": WARD.fever, "a": WARD.action, "r": 1.5}))
    assert data.observation_names == ("s",) and (data.rewards == 1.5).all()


def test_features_of_an_episode_stay():
    features = {
        "mass": 70 + EPISODE / 8,  # which starts as a whole number
        "target": EPISODE,
        "Length (m)": EPISODE,
        "thermostat": 5 * EPISODE,
        "site": np.array(list("ABCDEFGHIJ"))[EPISODE % 10],
        "destination": [[float(number), 1.0] for number in EPISODE],
    }
    assert len(rlf.load(WARD.assign(**features)).observation_names) == 3 + 7


def test_long_numbers_in_no_order_stay_and_are_pointed_out():
    with pytest.warns(DataWarning, match="'income' differs in each episode"):
        data = rlf.load(WARD.assign(income=np.random.default_rng(0).integers(10**5, 10**6, 24)[EPISODE]))
    assert "income" in data.observation_names


@pytest.mark.parametrize("clock", [False, True])
def test_an_id_that_changes_within_episodes_does_not_cut_them(clock):
    row = np.arange(240)
    log = pd.DataFrame({"order_id": row // 5, "stock": row % 40 / 2, "action": row % 2, "terminated": row % 40 == 39})
    data = rlf.load(log.assign(step=row % 40, left=row % 5) if clock else log)
    assert len(data) == 240 and data.episode.max() == 5


def test_the_episode_may_be_two_columns_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WARD.drop(columns="episode").assign(site=EPISODE % 2, bed=EPISODE // 2).to_csv("log.csv", index=False)
    assert main(["ask", "a.rlf", "--data", "log.csv", "--episode", "site,bed", "--strategy", "uniform"]) == 0
    assert rlf.Study.open("a.rlf").data.fingerprint() == rlf.load(WARD).fingerprint()


@pytest.mark.parametrize("more", [IDS, {"Record no.": WARD.index + 70_001, "Patient": IDS["Patient"]}])
def test_a_study_of_the_first_release_that_observed_several_ids_keeps_its_rows(more):
    log, rows = WARD.assign(**more), [3, 50, 99]
    then = rlf.load(log, observations=["day", "kg", "fever", *(name for name in more if name != "patient_id")])
    with pytest.warns(DataWarning, match="will be kept as ids"):
        now = rlf.load(log)
    places, changed = match_former(now, dict(zip(rows, identify(then, rows), strict=True)), len(then))
    assert [place.row for place in places.values()] == rows and not changed


def test_a_place_that_is_revisited_is_no_episode():
    """Each run ends at the last visit to its place, and the height is smoothest among the rows of one place."""
    place = np.concatenate([start + np.array([0, 1, 2, 1, 0, 1, 2, 0]) for start in range(0, 12, 3)])
    height = place + np.arange(32) / 1000
    log = pd.DataFrame({"place": place, "height": height, "action": 0, "terminated": np.arange(32) % 8 == 7})
    data = rlf.load(log)
    assert data.observation_names == ("place", "height") and len(data) == 32
