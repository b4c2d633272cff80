"""From a log without rewards to a policy, with floors on its true score that lie well below the usual ones."""

from types import SimpleNamespace

import numpy as np
import pytest

import rlf_nb as rlf
from rlf_nb.evaluation.replay import ReplayEstimator, checked_estimate
from rlf_nb.experiments.suite import suite_log
from rlf_nb.rewards.model import Prediction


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


def believed(study, rows):
    """What the study expects each of four actions to pay."""
    steps = [
        rlf.load(
            {"obs": rows, "acts": np.full(len(rows), each)}, episode_length=1, action_space=study.data.action_space
        )
        for each in range(4)
    ]
    return np.column_stack([study.reward_model.predict(each).mean for each in steps])


def excesses(seed):
    """How far the model, and `evaluate`, overrate the model's greedy policy, and whether the interval holds."""
    rng, each = np.random.default_rng(seed), np.arange(2000)
    rows, actions = np.c_[rng.lognormal(0, 0.6, 2000), rng.normal(size=(2000, 4))], rng.integers(4, size=2000)
    pays = np.c_[2 * rows[:, :1] * (rows[:, 1:4] > 0) - 1, np.zeros(2000)]
    study = rlf.Study(rlf.load({"obs": rows, "acts": actions}, episode_length=1), strategy="uniform", seed=seed)
    study.run(lambda asked: pays[asked, actions[asked]], 60)
    hopes = believed(study, rows)
    promised, true = ((table[each, hopes.argmax(axis=1)] - table[each, actions]).mean() for table in (hopes, pays))
    estimate = study.evaluate(lambda rows: believed(study, rows).argmax(axis=1), check=False)
    return promised - true, estimate.gain - true, estimate.gain_lower < true < estimate.gain_upper


def test_a_gain_that_rests_on_lucky_labels_is_discounted():
    """Each offer pays a share of a skewed amount, on a condition of its own. Sixty labels cannot settle that."""
    promised, stated, held = np.mean([excesses(seed) for seed in range(7)], axis=0)
    assert promised > 0 and stated < promised / 2 and held > 0.7


def test_outcomes_alone_say_little_of_the_other_steps():
    log = suite_log("pump", 100).data
    outcomes = np.where(log.terminated & (np.cumsum(log.terminated) <= 60), log.rewards, np.nan)
    study = rlf.Study(log.with_rewards(outcomes))
    mean, deviation, _ = study.reward_model.predict(study.data)
    assert np.mean(np.abs(mean - log.rewards) < 2 * deviation) > 0.9
    assert not study.advice().stop and "ends an episode" in study.advice().reason
    with pytest.warns(UserWarning, match="Every label is on a step that ends"):
        study.annotate(check=False)
    study.run(lambda rows: log.rewards[rows], 70)
    assert not study.reward_model.knows_only_endings


@pytest.mark.parametrize("deviation, is_shown", [(0.01, True), (5.0, False)])
def test_no_gain_is_shown_that_is_finer_than_the_reward_model(deviation, is_shown):
    """The weather moves the bill by 20, and the heater by under 1. The model's draws agree, whatever its deviation."""
    rng = np.random.default_rng(0)
    cold, setting = rng.normal(size=(4001, 1)), rng.uniform(-1, 1, 4000)
    data = rlf.Transitions(cold[:-1], setting, cold[1:], episode=np.arange(4000) // 20)

    def predict(steps, rows=slice(None)):
        bill = -20 * steps.observations[rows, 0] - steps.actions[rows, 0] ** 2
        return Prediction(bill, np.full(len(bill), deviation), bill)

    model = SimpleNamespace(
        predict=predict, sample=lambda steps, count, _, rows: np.tile(predict(steps, rows).mean, (count, 1))
    )
    estimate = checked_estimate(ReplayEstimator(model, members=2).fit(data), lambda rows: np.zeros((len(rows), 1)))
    assert abs(estimate.gain - 20 / 3) < 1 and (estimate.gain_lower > 0) == is_shown
