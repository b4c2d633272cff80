"""Adding a label or changing a seed compiles nothing new."""

import logging

import jax
import pytest

import rlf_nb as rlf
from rlf_nb.experiments.domains import random_log
from rlf_nb.tasks.low_rank import random_mdp
from rlf_nb.tasks.two_rooms import two_rooms_data


@pytest.fixture
def compiled(caplog):
    """A function that lists what JAX compiles during a call."""

    def during(work, *arguments):
        caplog.clear()
        with jax.log_compiles(), caplog.at_level(logging.WARNING):
            work(*arguments)
        return [message[:80] for message in caplog.messages if message.startswith("Compiling")]

    assert during(jax.jit(lambda x: x + 1), 1.0)
    return during


@pytest.mark.parametrize("log", [two_rooms_data, lambda: random_log("Pendulum-v1", 20)], ids=["discrete", "continuous"])
def test_the_main_job(compiled, log):
    data = log()
    study = rlf.Study(data.without_rewards())

    def job(budget, seed):
        study.run(lambda rows: data.rewards[rows], budget)
        rlf.train_iql(study.annotate(), seed, steps=200, progress=False)(data.observations[:5])

    job(60, 0)
    assert compiled(job, 61, 0) == compiled(job, 61, 1) == []


def test_online_training(compiled):
    from rlf_nb.pamc.ppo import train_ppo

    def job(seed):
        train_ppo(random_mdp(20, 5, seed=seed), 4000, seed)

    job(0)
    assert compiled(job, 1) == []
