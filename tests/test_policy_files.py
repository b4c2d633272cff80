"""Policies and checkpoints of format 1 still open, and training that is killed resumes to the same policy."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import rlf_nb as rlf
from rlf_nb.offline import training

FIXTURES = Path(__file__).parent / "fixtures"
SETTINGS = dict(steps=600, hidden=(16,), waves=2, learning_rate=0.01, temperature=3.0, progress=False)


def matching():
    """One step, which pays when the action, 0 or 1, says whether the observation is positive."""
    spots, actions = np.repeat(np.arange(-50, 50) + 0.5, 2)[:, None], np.arange(200) % 2
    return rlf.Transitions(spots, actions, spots, 1.0 * (actions == (spots[:, 0] > 0)), np.ones(200, bool))


def train_until(blocks, path, monkeypatch):
    calls, block = iter(range(blocks)), training._block

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return block(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_block", interrupted)
        rlf.train_iql(matching(), checkpoint=path, **SETTINGS)


@pytest.mark.parametrize("blocks", [2, 7], ids=["in the critic", "in the actor"])
def test_an_interrupted_run_ends_where_an_unbroken_one_does(blocks, tmp_path, monkeypatch):
    train_until(blocks, tmp_path / "run", monkeypatch)
    resumed, whole = (rlf.train_iql(matching(), checkpoint=path, **SETTINGS) for path in (tmp_path / "run", None))
    for ours, theirs in zip(resumed.network.weights, whole.network.weights, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_equal(dict(resumed.history), dict(whole.history))


def test_a_checkpoint_does_not_replace_another_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="not an rlf_nb checkpoint"):
        rlf.train_iql(matching(), checkpoint=tmp_path / "notes", **SETTINGS)
    assert (tmp_path / "notes").read_text() == "mine"


def test_format_1_opens(tmp_path):
    stored = rlf.Policy.load(FIXTURES / "policy_v1.safetensors")
    assert stored([[-40], [-10], [10], [40]]).tolist() == [0, 0, 1, 1]

    checkpoint = shutil.copy(FIXTURES / "checkpoint_v1.safetensors", tmp_path)  # stopped after 400 steps of that run
    resumed = rlf.train_iql(matching(), checkpoint=checkpoint, **SETTINGS)
    np.testing.assert_array_equal(resumed.history["q_loss"][:4], stored.history["q_loss"][:4])
    assert resumed([[-40], [-10], [10], [40]]).tolist() == [0, 0, 1, 1]


def test_format_1_acts_in_the_logs_own_values(tmp_path):
    """The expected actions are those that the first release gave for these files, once its codes are named."""
    rooms = rlf.Policy.load(FIXTURES / "policy_v1_categories.safetensors")
    rooms.save(tmp_path / "again")
    for policy in (rooms, rlf.Policy.load(tmp_path / "again")):
        assert [policy({"room": room, "sky": "sun"}) for room in (1, 2, 3, 468)] == [15, 17, 19, 15]
        assert policy([[468, 1], [3, 1]]).tolist() == [15, 19]
    line = rlf.Policy.load(FIXTURES / "policy_v1_continuous.safetensors")
    np.testing.assert_allclose(line([[2.0], [8.0], [99.0]])[:, 0], [5.877158, 24.124752, 40], rtol=1e-5)
