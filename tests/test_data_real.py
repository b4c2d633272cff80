"""Published datasets, checked against Minari and against the environments that made them."""

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest

import rlf_nb as rlf

pytestmark = pytest.mark.filterwarnings("ignore:dropped")


def test_door_equals_minari(shared_data, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(shared_data / "minari"))
    data, dataset = rlf.load("D4RL/door/human-v2"), minari.load_dataset("D4RL/door/human-v2")
    theirs = [
        (
            e.observations[t],
            e.actions[t],
            e.observations[t + 1],
            e.rewards[t],
            e.terminations[t],
            e.truncations[t],
            e.id,
            t,
        )
        for e in dataset
        for t in range(len(e))
    ]
    fields = ("observations", "actions", "next_observations", "rewards", "terminated", "truncated", "episode", "step")
    for field, column in zip(fields, zip(*theirs, strict=True), strict=True):
        np.testing.assert_array_equal(getattr(data, field), np.array(column, getattr(data, field).dtype), field)
    assert len(data) == 6729 and data.action_space == dataset.action_space
    assert data.env_id == "AdroitHandDoor-v1" and data.reference_scores == pytest.approx((-45.807, 2940.578), abs=1e-3)
    assert rlf.load(shared_data / "minari/D4RL/door/human-v2").fingerprint() == data.fingerprint()


def replay(name, data, rows, state):
    env = gym.make(name).unwrapped
    for row in rows:
        env.reset(seed=0)
        env.state = state(data.observations[row].astype(float))
        yield row, *env.step(data.actions[row])[:3]


def test_pendulum_obeys_gymnasium(shared_data):
    data = rlf.load(shared_data / "pendulum_random.h5")
    assert len(data) == 500 * 198 and data.truncated.sum() == 500 and not data.terminated.any()
    assert data.action_space == gym.spaces.Box(-2, 2)
    rows = [*range(400), *np.flatnonzero(data.truncated)]
    for row, after, reward, _ in replay("Pendulum-v1", data, rows, lambda s: np.array([np.arctan2(s[1], s[0]), s[2]])):
        # The log is from Pendulum-v0, which clipped the speed after turning by it, and not before.
        compared = slice(2 if abs(after[2]) == 8 else 0, 3)
        assert np.abs(after - data.next_observations[row])[compared].max() < 1e-5
        assert abs(reward - data.rewards[row]) < 1e-5


def test_cartpole_falls_where_it_is_terminated(shared_data):
    data = rlf.load(shared_data / "cartpole_random.h5")
    assert len(data) == 99_998 and data.episode.max() == 4511 and data.terminated.sum() == 4511
    assert data.action_space == gym.spaces.Discrete(2) and (data.rewards == 1).all()
    ends = np.flatnonzero(data.terminated)
    for row, after, _, fell in replay("CartPole-v1", data, [*range(1000), *ends, *ends - 1, len(data) - 1], np.array):
        assert fell == data.terminated[row] == (not data.has_next[row])
        assert fell or np.abs(after - data.next_observations[row]).max() < 1e-5


def test_halfcheetah_never_crosses_an_episode(shared_data):
    data = rlf.load(shared_data / "halfcheetah_replay.hdf5")
    with h5py.File(shared_data / "halfcheetah_replay.hdf5") as file:
        observations, rewards = file["observations"][()].reshape(200, 1000, 17), file["rewards"][()].reshape(200, 1000)
    assert (data.observations.reshape(200, 999, 17) == observations[:, :-1]).all()
    assert (data.next_observations.reshape(200, 999, 17) == observations[:, 1:]).all()
    assert (data.rewards.reshape(200, 999) == rewards[:, :-1]).all()


def test_a_file_that_is_not_a_log(shared_data):
    with pytest.raises(ValueError, match="icu_sepsis.npz: found no observations or actions; it holds .*tx_mat"):
        rlf.load(shared_data / "icu_sepsis.npz")
