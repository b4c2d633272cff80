"""Small, seeded runs of the whole job, with floors on what the true task returns."""

import json

import numpy as np
import pytest
from gymnasium import spaces

import rlf_nb as rlf
from rlf_nb.experiments.suite import suite_log
from rlf_nb.experiments.training_runs import mixed
from rlf_nb.offline.model_based import ModelBased
from rlf_nb.offline.q_learning import QLearning
from rlf_nb.tasks.two_rooms import two_rooms_data


def test_the_first_releases_readme_runs_unchanged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = two_rooms_data()
    study = rlf.Study(data.without_rewards(), path="rooms.rlf", seed=0)
    rows = study.ask(10)
    study.tell(rows, data.rewards[rows])
    study.run(lambda rows: data.rewards[rows], budget=60)
    policies = [rlf.train_iql(study.annotate(), seed=seed) for seed in range(3)]
    policies[0].save("rooms.policy", overwrite=True)
    assert np.median([rlf.evaluate(policy, "rlf_nb/TwoRooms-v0", episodes=50).mean() for policy in policies]) > 33


def test_an_embedded_log_keeps_clear_of_an_unseen_penalty():
    kiln = suite_log("kiln", 100)
    data, view = mixed(kiln.data, 300, np.random.default_rng(0))
    policy = rlf.train(data.with_rewards(kiln.data.rewards), ModelBased(steps=1000))
    assert kiln.score(lambda rows: policy(view(rows))) > 0.6


@pytest.mark.parametrize("bound", [1000, np.inf])
def test_wide_bounds_do_not_blunt_the_policy(bound):
    rng = np.random.default_rng(0)
    spots, pushes = rng.uniform(-1, 1, (2, 3000, 1))
    rewards, ended = -abs(pushes - spots / 2)[:, 0], np.ones(3000, bool)
    data = rlf.Transitions(spots, pushes, spots, rewards, ended, action_space=spaces.Box(-bound, bound))
    policy = rlf.train_iql(data, steps=1500)
    np.testing.assert_allclose(policy([[-0.8], [0.8]])[:, 0], [-0.4, 0.4], atol=0.1)
    assert abs(policy([1e6])[0]) <= 1 and json.loads(json.dumps(policy([0.8]))) == policy([0.8])


@pytest.fixture(scope="module")
def offers():
    """The third offer pays best, but is open only to customers with a positive trait. The log favours the first."""
    rng = np.random.default_rng(0)
    trait = rng.normal(size=6000)
    allowed = np.c_[np.ones((6000, 2), bool), trait > 0]
    chances = allowed * [0.6, 0.2, 0.2]
    chances /= chances.sum(axis=1, keepdims=True)
    actions = (chances.cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1)
    log = {"observations": trait[:, None], "actions": actions, "rewards": actions + rng.normal(0, 0.5, 6000)}
    log |= {"allowed": allowed, "chance": chances[np.arange(6000), actions]}
    return rlf.load(log, episode_length=1, allowed="allowed", propensities="chance")


def test_a_logs_masks_hold_in_training_and_in_the_estimate(offers):
    policy = rlf.train(offers, "q-learning")
    assert policy([[-1.0], [1.0]], allowed=[[1, 1, 0], [1, 1, 1]]).tolist() == [1, 2]

    def greedy(rows, allowed):
        return 1 + allowed[:, 2]

    estimate = rlf.estimate_return(greedy, offers)
    true_gain = 1.5 - (0.25 + 0.6) / 2
    assert abs(estimate.gain - true_gain) < 0.06 and 0 < estimate.gain_lower < true_gain < estimate.gain_upper


def test_a_choice_that_the_log_never_held_is_never_taken():
    spots = np.random.default_rng(0).normal(size=(500, 1))
    actions = 1 + 2 * (spots[:, 0] > 0)
    data = rlf.Transitions(spots, actions, spots, -np.ones(500), action_space=spaces.Discrete(5))
    assert set(rlf.train(data, "cloning")(np.linspace(-1e4, 1e4, 99)[:, None])) == {1, 3}


def test_a_cluster_trains_the_same_candidates(offers, tmp_path):
    distributed = pytest.importorskip("distributed")
    learners = ["cloning", QLearning(steps=300)]
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, processes=False, local_directory=tmp_path, **options) as cluster:
        there = rlf.train(offers, learners, address=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 2
    assert there.candidates.equals(rlf.train(offers, learners).candidates)
