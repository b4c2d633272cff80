"""Whole PAMC runs, small and seeded, with a floor on what they must earn and a ceiling on the harm that they may do."""

import gymnasium as gym
import numpy as np
import pytest

import rlf_nb as rlf
from rlf_nb.core.compiled import GymnasiumEnv
from rlf_nb.pamc.ppo import PPOSettings
from rlf_nb.tasks.dosing import dosing, expected_violations, follow_up
from rlf_nb.tasks.low_rank import random_mdp
from rlf_nb.tasks.reveal import RevealRewards
from rlf_nb.tasks.tabular import exact_scorer


def chosen(policy, task):
    states, actions = task.mdp().rewards.shape
    return np.eye(actions)[policy(np.arange(states))]


def test_one_reward_in_fifty_is_enough():
    """The results page has about 0.97 for PAMC at this point, and 0.74 for observed means."""
    scores = []
    for seed in range(2):
        task = random_mdp(seed=seed)
        policy = rlf.train_pamc(RevealRewards(GymnasiumEnv(task), 0.02), 160_000, seed, discount=0.9)
        scores.append(exact_scorer(task.mdp())(chosen(policy, task)))
        assert policy.history["silence"].mean() < 0.01
    assert np.mean(scores) > 0.9


@pytest.mark.parametrize("seed", range(2))
def test_the_default_keeps_away_from_unrecorded_toxicity(seed):
    task = dosing(seed=seed)
    policy = rlf.train_pamc(RevealRewards(GymnasiumEnv(task), follow_up), 80_000, seed)
    assert expected_violations(task, chosen(policy, task)) < expected_violations(task, np.ones((144, 12))) / 3
    assert exact_scorer(task.mdp())(chosen(policy, task)) > 0.7


class Ledge(gym.Env):
    """The reward rises with the setting. Above 14 it is never recorded, so nothing that is seen warns of it."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**30)))
        return self.observation_space.sample(), {}

    def step(self, action):
        setting = float(np.ravel(action)[0])
        shown = setting <= 14 and self.np_random.random() < 0.2
        return self.observation_space.sample(), setting if shown else np.nan, False, True, {}


@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (gym.spaces.Discrete(3, start=-1), gym.spaces.Discrete(7, start=10)),
        (gym.spaces.Box(-1, 1, (2,)), gym.spaces.Box(10, 16, (1,))),
    ],
    ids=["table", "embedded"],
)
def test_a_trend_is_not_followed_out_of_sight(observations, actions):
    def settings_chosen(avoid_silence):
        options = {"avoid_silence": avoid_silence, "optimism": 2}  # enough to draw a policy over the ledge
        small = PPOSettings(hidden=(16,), batch=400, copies=8, learning_rate=5e-3)
        policy = rlf.train_pamc(lambda: Ledge(observations, actions), 6000, ppo=small, pretraining=0, **options)
        observations.seed(0)
        return policy(np.array([observations.sample() for _ in range(20)]))

    assert 12.5 < np.median(settings_chosen(avoid_silence=True)) <= 14 < np.median(settings_chosen(avoid_silence=False))
