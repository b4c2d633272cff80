"""Datasets written by Minari itself, in each of its storage formats."""

import json

import minari
import numpy as np
import pytest
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

import rlf_nb as rlf
from rlf_nb.data.errors import DataError, DataWarning

pytestmark = pytest.mark.filterwarnings("ignore:dropped")
LINE = spaces.Box(-np.inf, np.inf, (1,), np.float64)


def episode(number, steps, terminated=False, extra=1, observe=lambda values: values[:, None] * 1.0):
    values, last = 10 * number + np.arange(steps + extra), np.arange(steps) == steps - 1
    fields = {"actions": values[:steps] % 3, "rewards": values[:steps] + 0.5}
    return EpisodeBuffer(observations=observe(values), terminations=last & terminated, truncations=last, **fields)


def create(folder, episodes, data_format="hdf5", space=LINE, actions=None, **changes):
    folder = folder / "lab" / "walk-v1"
    folder.mkdir(parents=True)
    storage = MinariStorage.new(folder / "data", space, actions or spaces.Discrete(4), data_format=data_format)
    storage.update_episodes(episodes)
    path = folder / "data" / "metadata.json"
    metadata = (
        json.loads(path.read_text()) | {"dataset_id": "lab/walk-v1", "minari_version": minari.__version__} | changes
    )
    path.write_text(json.dumps({key: value for key, value in metadata.items() if value is not None}))
    return folder


@pytest.fixture(params=["hdf5", "arrow", "parquet"])
def data_format(request):
    return request.param


def pairs(data):
    return np.c_[data.observations[:, 0], data.next_observations[:, 0]].tolist()


def test_by_id_folder_or_object(tmp_path, monkeypatch, data_format):
    folder = create(tmp_path, [episode(0, 2, True), episode(1, 1), episode(2, 2)], data_format)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("lab/walk-v1")
    for source in ("lab/walk-v1", folder, folder / "data", folder / "data" / "metadata.json", dataset):
        data = rlf.load(source)
        assert pairs(data) == [[0, 1], [1, 2], [10, 11], [20, 21], [21, 22]]
        assert data.rewards.tolist() == [0.5, 1.5, 10.5, 20.5, 21.5] and data.actions.tolist() == [0, 1, 1, 2, 0]
        assert data.terminated.tolist() == [0, 1, 0, 0, 0] and data.truncated.tolist() == [0, 0, 1, 0, 1]
        assert data.action_space == spaces.Discrete(4) and data.env_id is None and data.reference_scores is None
    assert rlf.load(dataset.filter_episodes(lambda e: e.id > 0)).episode.tolist() == [1, 2, 2]


def test_episodes_without_their_last_observation(tmp_path, data_format):
    folder = create(
        tmp_path, [episode(0, 1), episode(1, 2, True, extra=0), episode(2, 2, extra=0), episode(3, 1)], data_format
    )
    with pytest.warns(DataWarning, match="episodes 1, 2: the observation after"):
        data = rlf.load(folder)
    assert pairs(data) == [[0, 1], [10, 11], [11, 11], [20, 21], [30, 31]]
    assert data.terminated.tolist() == (~data.has_next).tolist() == [0, 0, 1, 0, 0]
    assert data.truncated.tolist() == [1, 0, 0, 1, 1]


def test_an_episode_longer_than_an_arrow_batch(tmp_path):
    data = rlf.load(create(tmp_path, [episode(0, 140_000), episode(1, 2)], "arrow"))
    assert np.bincount(data.episode).tolist() == [140_000, 2]
    assert (data.next_observations == data.observations + 1).all() and (
        data.rewards == data.observations[:, 0] + 0.5
    ).all()


def test_nested_and_discrete_observations(tmp_path, data_format):
    space = spaces.Dict([("where", LINE), ("arm", spaces.Dict(gear=spaces.Discrete(3, start=-1)))])

    def observe(values):
        return {"where": values[:, None] * 1.0, "arm": {"gear": values % 3 - 1}}

    folder = create(
        tmp_path, [episode(0, 2, observe=observe), episode(1, 2, extra=0, observe=observe)], data_format, space
    )
    with pytest.warns(DataWarning, match="episode 1:"):
        data, chosen = rlf.load(folder), rlf.load(folder, keys=["where"])
    assert data.observations.tolist() == [[-1, 0], [0, 1], [0, 10]] and data.layout.categories == (3, 0)
    assert chosen.observations.tolist() == [[0], [1], [10]]
    assert chosen.layout.flatten({"arm": {"gear": 0}, "where": [7.0]})[0].tolist() == [[7]]


@pytest.mark.parametrize("changes", [{}, {"observation_space": None, "action_space": None}])
def test_an_environment_that_no_longer_builds(tmp_path, changes):
    spec = json.dumps(
        {
            "id": "Gone-v3",
            "entry_point": "gone.module:Env",
            "retired_field": 1,
            "kwargs": {"g": 2},
            "max_episode_steps": 7,
        }
    )
    data = rlf.load(create(tmp_path, [episode(0, 2)], env_spec=spec, **changes))
    assert pairs(data) == [[0, 1], [1, 2]] and data.env_id == "Gone-v3" and data.discrete
    rlf.save(data, tmp_path / "again.parquet")
    for spec in (data.env_spec, rlf.load(tmp_path / "again.parquet").env_spec):
        assert (spec["kwargs"], spec["max_episode_steps"]) == ({"g": 2}, 7)


def test_faults_are_located(tmp_path, data_format):
    spoilt = episode(1, 3, observe=lambda values: np.where(values == 12, np.inf, values)[:, None])
    with pytest.raises(DataError, match="walk-v1: episode 1: observations is inf in row 2"):
        rlf.load(create(tmp_path / "nan", [episode(0, 2), spoilt], data_format))
    with pytest.raises(DataError, match="no episodes"):
        rlf.load(create(tmp_path / "empty", [], data_format))
    with pytest.raises(DataError, match="the limit is 20,000,000"):
        rlf.load(create(tmp_path / "huge", [episode(0, 2)], data_format, total_steps=10**9))
    with pytest.raises(DataError, match="image"):
        rlf.load(create(tmp_path / "image", [], data_format, spaces.Box(0, 255, (64, 64, 3), np.uint8)))
    folder = create(tmp_path / "cut", [episode(0, 2), episode(1, 2)], data_format)
    file = max(path for path in folder.rglob("*.*") if path.suffix != ".json")
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(DataError, match="walk-v1.*cut off"):
        rlf.load(folder)
