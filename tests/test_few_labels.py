"""From a log without rewards to a policy, with floors on its true score that lie well below the usual ones."""

import numpy as np
import pytest

import rlf_nb as rlf
from rlf_nb.experiments.suite import suite_log


def labelled(log, budget, mistake=lambda rewards: rewards):
    study = rlf.Study(log.data.without_rewards(), seed=0)
    study.run(lambda rows: mistake(log.data.rewards[rows]), budget, batch=20)
    return study


def score(log, study):
    return log.score(rlf.train_iql(study.annotate(check=False), seed=0, steps=3000, progress=False))


def test_three_traits_among_twenty():
    log = suite_log("choices", 100)
    assert score(log, labelled(log, 160)) > 0.6


def test_a_late_effect_with_a_typo_in_every_batch():
    log, factors = suite_log("dosing", 100), iter([1000, -100, 100, 1000, -1000])
    study = labelled(log, 100, lambda rewards: rewards * np.where(rewards == rewards.max(), next(factors), 1))
    assert score(log, study) > 0.5


@pytest.mark.parametrize("seed", [100, 101])
def test_rare_floods_are_found_and_not_taken_for_typos(seed):
    log = suite_log("reservoir", seed)
    floods = log.data.rewards < -5
    estimates = labelled(log, 120).annotate(check=False).rewards
    assert 0 < floods.mean() < 0.03
    assert np.mean(estimates[floods] < -5) > 0.8 and np.mean(estimates[~floods] < -5) < 0.02
