"""Saved datasets come back whole, open in other libraries, and stay readable in later releases."""

import dataclasses
import json
from pathlib import Path

import h5py
import minari
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

import rlf_nb as rlf
from rlf_nb.data.errors import DataError
from rlf_nb.data.layout import Layout

FIXTURES = Path(__file__).parent / "fixtures"
NAMES = ["annotated.hdf5", "annotated.parquet", "annotated-v1"]


def shop():
    """What the fixtures of format 1 hold: two episodes, two labels and two estimates."""
    return rlf.Transitions(
        observations={"stock": [3.0, 5.0, 1.0, 0.5], "weather": ["sun", "rain", "sun", "=névé"]},
        actions=["order", "wait", "order", "wait"],
        next_observations={"stock": [5.0, 1.0, 1.0, 2.0], "weather": ["rain", "sun", "sun", "sun"]},
        rewards=[1.8, 4.0, 0.7, -1.0],
        terminated=[0, 0, 1, 0],
        has_next=[1, 1, 0, 1],
        episode=[7, 7, 7, 9],
        step=[1, 2, 3, 1],
        ids={"shop_id": ["007", "007", "007", "Zoë"], "till/id": [4, 4, 4, 2**60]},
        estimated=[1, 0, 1, 0],
        reward_deviation=[0.4, 0.0, 0.6, 0.0],
        env_id="Shop-v0",
        reference_scores=(-1.0, 9.0),
    )


def sampled(space, actions, **fields):
    space.seed(0), actions.seed(0)
    layout = Layout.from_space(space, fields.pop("keys", None))
    rows = np.concatenate([layout.flatten(space.sample())[0] for _ in range(5)])
    chosen = np.array([actions.sample() for _ in range(4)])
    return rlf.Transitions(rows[:-1], chosen, rows[1:], layout=layout, action_space=actions, **fields)


NESTED = spaces.Dict(
    z=spaces.Box(0, 1, (2, 2)), a=spaces.Dict(gear=spaces.Discrete(3, start=-1)), m=spaces.MultiDiscrete([2, 3])
)
CASES = {
    "shop": shop,
    "shuffled": lambda: shop().take([3, 1, 1, 0, 2]),
    "unlabelled": lambda: sampled(spaces.Box(0, 1, (3,)), spaces.Box(-2, 3, (2, 2)), truncated=[0, 1, 0, 0]),
    "nested": lambda: sampled(NESTED, spaces.Discrete(9, start=-4)),
    "chosen keys": lambda: sampled(NESTED, spaces.Box(0, 1, dtype=np.float64), keys=["z", "a"]),
    "tuple": lambda: sampled(spaces.Tuple([spaces.Discrete(5), spaces.Box(0, 1)]), spaces.Discrete(2)),
    "states": lambda: sampled(spaces.Discrete(50, start=1), spaces.Discrete(2)),
    "own values": lambda: rlf.Transitions(
        {"room": ["468", "", "2"], "heat": [0.1, np.nan, 1.7e9 + 0.5]},
        [0.1, 2.5, 0.1],
        {"room": ["", "2", "10"], "heat": [np.nan, 1.7e9 + 0.5, 1.7e9 + 0.5]},
        discrete=True,
        action_names=["dose"],
        truncated=[0, 0, 1],
        has_next=[1, 1, 0],
        ids={"badge": ["7", "8", ""], "episode_id": [0.5, np.nan, 2.0]},
        propensities=[0.5, np.nan, 1.0],
        allowed=[[1, 0], [1, 1], [1, 0]],
    ),
    "codes": lambda: rlf.Transitions([0, 1, 2], [101, 310, 205], [1, 2, 4]),
    "a missing state": lambda: rlf.Transitions([0, np.nan], [0, 1], [np.nan, 1.0], layout=Layout((2,))),
    "clashing names": lambda: dataclasses.replace(
        shop(), observation_names=["Reward", "action"], ids={"step": [1, 2, 3, 4]}
    ),
}


def assert_same(found, expected):
    for field in dataclasses.fields(expected):
        ours, theirs = getattr(found, field.name), getattr(expected, field.name)
        np.testing.assert_equal(ours, theirs, field.name) if isinstance(theirs, np.ndarray | dict) else None
        assert isinstance(theirs, np.ndarray | dict) or ours == theirs, field.name


@pytest.mark.parametrize("name", [*NAMES, "annotated.csv", "annotated.xlsx"])
@pytest.mark.parametrize("case", CASES)
def test_round_trip(tmp_path, case, name):
    rlf.save(CASES[case](), tmp_path / name)
    assert_same(rlf.load(tmp_path / name), CASES[case]())


@pytest.mark.parametrize("name", NAMES)
def test_fixtures_of_format_1(name):
    assert_same(rlf.load(FIXTURES / name), shop())


@pytest.mark.parametrize("name", ["rooms.hdf5", "rooms.parquet", "rooms-v1"])
def test_numbers_that_format_1_stored_as_codes(name):
    data = rlf.load(FIXTURES / name)
    assert data.observations.tolist() == [[468, 0.5], [10, 1.5], [2, 2.5]] and data.actions.tolist() == [5, 10, 5]
    assert data.next_observations[:, 0].tolist() == [10, 2, 468] and data.layout.categories == (3, 0)


def test_a_wide_table_survives_being_sorted(tmp_path):
    rows = np.arange(5 * 900.0).reshape(5, 900)
    rlf.save(rlf.Transitions(rows[:-1], [0, 1, 0, 1], rows[1:]), tmp_path / "wide.csv")
    assert (rlf.load(pd.read_csv(tmp_path / "wide.csv")[::-1]).observations == rows[-2::-1]).all()


def test_a_minari_id_is_its_place_under_the_root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (tmp_path / "lab").mkdir()
    rlf.save(CASES["codes"](), tmp_path / "lab" / "codes-v2")
    with pytest.raises(DataError, match="ends in -v0"):
        rlf.save(shop(), tmp_path / "shop")
    assert list(minari.list_local_datasets()) == ["lab/codes-v2"]
    assert minari.load_dataset("lab/codes-v2")[0].actions.tolist() == [101, 310, 205]


@pytest.mark.parametrize("name", ["annotated.csv", "annotated.xlsx"])
def test_fixtures_of_the_tables_for_people(name):
    data = rlf.load(FIXTURES / name)
    fields = ("observations", "actions", "next_observations", "rewards", "estimated", "reward_deviation")
    for field in (*fields, "terminated", "has_next", "episode", "step", "observation_names"):
        np.testing.assert_array_equal(getattr(data, field), getattr(shop(), field), field)
    assert data.ids["shop_id"].tolist() == ["007", "007", "007", "Zoë"] and int(data.ids["till/id"][3]) == 2**60


def test_minari_finds_the_episodes(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    rlf.save(shop().take([2, 3, 0, 1]), tmp_path / "shop-v0")
    dataset = minari.load_dataset("shop-v0")
    first, second = dataset
    assert dataset.spec.total_steps == 4 and list(minari.list_local_datasets()) == ["shop-v0"]
    assert first.observations[:, 0].tolist() == [3, 5, 1, 1] and first.rewards.tolist() == [1.8, 4.0, 0.7]
    assert first.terminations.tolist() == [0, 0, 1] and second.truncations.tolist() == [1]
    assert first.infos["reward_estimated"][1:].tolist() == [1, 0, 1]
    assert minari.get_normalized_score(dataset, np.array([4.0])) == 0.5

    rlf.save(CASES["nested"](), tmp_path / "nested-v0")
    observations = minari.load_dataset("nested-v0")[0].observations
    assert NESTED.contains(
        {"z": observations["z"][0], "a": {"gear": observations["a"]["gear"][0]}, "m": observations["m"][0]}
    )


def test_the_door_data_survives_minari(shared_data, tmp_path):
    source = shared_data / "minari/D4RL/door/human-v2"
    rlf.save(rlf.load(source), tmp_path / "door-v0")
    for ours, theirs in zip(
        *(minari.MinariDataset(folder / "data") for folder in (tmp_path / "door-v0", source)), strict=True
    ):
        for field in ("observations", "actions", "rewards", "terminations", "truncations"):
            assert (getattr(ours, field) == getattr(theirs, field).astype(getattr(ours, field).dtype)).all()


def test_d4rl_readers_see_every_break(tmp_path):
    rlf.save(shop().take([0, 2, 3]), tmp_path / "shop.h5")
    with h5py.File(tmp_path / "shop.h5") as file:
        assert file["terminals"][()].tolist() == [0, 1, 0] and file["timeouts"][()].tolist() == [1, 0, 1]


def test_estimates_stay_marked_without_the_record(tmp_path):
    data = dataclasses.replace(shop(), ids={})
    for name in ("a.csv", "a.xlsx", *NAMES):
        rlf.save(data, tmp_path / name)
    pd.read_csv(tmp_path / "a.csv").drop(columns="rlf_nb").to_csv(tmp_path / "a.csv", index=False)
    pd.read_parquet(tmp_path / NAMES[1]).to_parquet(tmp_path / NAMES[1])
    with h5py.File(tmp_path / NAMES[0], "a") as file:
        del file["metadata"]
    path = tmp_path / NAMES[2] / "data" / "metadata.json"
    path.write_text(json.dumps({key: value for key, value in json.loads(path.read_text()).items() if key != "rlf_nb"}))
    for path in tmp_path.iterdir():
        back = rlf.load(path)
        assert back.labelled.tolist() == [0, 1, 0, 1] and back.reward_deviation.tolist() == [0.4, 0, 0.6, 0]
        assert (back.next_observations == data.next_observations).all() and (back.actions == data.actions).all()


def test_a_later_format_is_refused(tmp_path):
    rlf.save(shop(), tmp_path / "shop.h5")
    with h5py.File(tmp_path / "shop.h5", "a") as file:
        file["metadata/rlf_nb"][()] = '{"version": 3}'
    with pytest.raises(DataError, match="shop.h5: it has format version 3.*upgrade"):
        rlf.load(tmp_path / "shop.h5")


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_overwritten_unasked(tmp_path, name):
    rlf.save(shop(), tmp_path / name)
    with pytest.raises(FileExistsError):
        rlf.save(shop().take([0]), tmp_path / name)
    assert len(rlf.load(tmp_path / name)) == 4
    rlf.save(shop().take([0]), tmp_path / name, overwrite=True)
    assert len(rlf.load(tmp_path / name)) == 1 and [path.name for path in tmp_path.iterdir()] == [name]


def test_another_kind_of_folder_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(FileExistsError, match="more than a Minari dataset"):
        rlf.save(shop(), tmp_path, overwrite=True)
    with pytest.raises(DataError, match="end the name in"):
        rlf.save(shop(), tmp_path / "shop.json")
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("name", ["log.hdf5", "log.parquet", "log-v0"])
@pytest.mark.parametrize("space", [spaces.Box(-2, 2), spaces.Discrete(5)])
def test_discrete_displaces_the_declared_space_only_by_contradicting_it(tmp_path, name, space):
    line, discrete = np.arange(5.0)[:, None], isinstance(space, spaces.Discrete)
    rlf.save(rlf.Transitions(line[:-1], [0, 1, 1, 0], line[1:], np.ones(4), action_space=space), tmp_path / name)
    assert rlf.load(tmp_path / name, discrete=discrete).action_space == space
    inferred = spaces.Box(0, 1) if discrete else spaces.Discrete(2)
    assert rlf.load(tmp_path / name, discrete=not discrete).action_space == inferred
