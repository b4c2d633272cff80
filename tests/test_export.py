"""An exported policy acts as the Python one does, for every learner, in a process that cannot import JAX."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.offline.iql import IQL, Settings
from rlf_nb.offline.problem import pose
from rlf_nb.offline.training import fit_policy
from rlf_nb.study.training import LEARNERS

SERVER = """
import sys
sys.modules["jax"] = sys.modules["rlf_nb"] = None
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1] + "/policy.onnx")
np.save(sys.argv[1] + "/actions.npy", session.run(None, dict(np.load(sys.argv[1] + "/request.npz")))[0])
"""


def served(policy, folder, **request):
    policy.export(folder / "policy.onnx", overwrite=True)
    np.savez(folder / "request.npz", **request)
    subprocess.run([sys.executable, "-c", SERVER, folder], check=True)
    return np.load(folder / "actions.npy")


def survey(actions, rows=10_000):
    """One-step decisions, with a large offset, a numeric category, holes and a constant."""
    rng = np.random.default_rng(0)
    north, room = rng.normal(size=rows), rng.choice([1, 2, 468], rows)
    log = pd.DataFrame({"north": 5.4e6 + north / 100, "room": room, "flow": rng.normal(size=rows), "same": 1.0})
    log.loc[::17, "flow"] = np.nan
    log["action"] = actions(rng, rows)
    log["reward"] = -abs(log.action - 17 - north - (room == 2))
    return rlf.load(log, episode_length=1, categorical=["room"])


@pytest.fixture(scope="module")
def problems():
    choices = survey(lambda rng, rows: rng.choice([15, 17, 19], rows))
    return {"choices": pose(choices), "numbers": pose(survey(lambda rng, rows: rng.uniform(14, 20, rows)))}


def quick(name):
    return IQL.of(Settings(steps=300)) if name == "iql" else replace(LEARNERS[name], steps=300)


@pytest.mark.parametrize("name", ["cloning", "iql", "q-learning", "model-based"])
def test_choices_agree_and_masks_hold(name, problems, tmp_path):
    policy, rows = fit_policy(quick(name), problems["choices"]), problems["choices"].data.observations
    allowed = np.random.default_rng(0).random((len(rows), 3)) < 0.5
    allowed[~allowed.any(axis=1), 2] = True
    assert np.mean(served(policy, tmp_path, observations=rows) == policy(rows)) > 0.999  # but for exact ties
    masked = served(policy, tmp_path, observations=rows, allowed=allowed)
    assert np.mean(masked == policy(rows, allowed)) > 0.999
    for actions in (masked, policy(rows, allowed)):
        assert allowed[np.arange(len(rows)), (actions - 15) // 2].all()


@pytest.mark.parametrize("name", ["td3+bc", "cloning"])
def test_numbers_agree_and_bounds_hold(name, problems, tmp_path):
    policy, rows = fit_policy(quick(name), problems["numbers"]), problems["numbers"].data.observations
    np.testing.assert_allclose(served(policy, tmp_path, observations=rows), policy(rows), atol=1e-4)
    bounded = served(policy, tmp_path, observations=rows[:1000], high=np.float32([[17]]))
    np.testing.assert_allclose(bounded, policy(rows[:1000], allowed=(-np.inf, 17)), atol=1e-4)
    assert bounded.max() == 17


def test_wide_observations_agree(tmp_path):
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(1000, 3)).clip([-9, -9, 0])
    rows = np.float32(sources @ rng.normal(size=(3, 300)) + rng.normal(0, 0.1, (1000, 300)))
    data = rlf.load({"observations": rows, "actions": sources[:, :2]}, episode_length=1)
    rlf.train_iql(data, temperature=0, steps=1000).save(tmp_path / "wide")
    policy = rlf.Policy.load(tmp_path / "wide")
    assert np.isfinite(policy.representation.bounds).sum() == 1
    assert policy.encoder.categories == (0, 0, 0) and np.abs(policy(rows) - sources[:, :2]).mean() < 0.1
    np.testing.assert_allclose(served(policy, tmp_path, observations=rows), policy(rows), atol=1e-4)
