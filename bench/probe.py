"""What both sides of a comparison share. It needs only NumPy, so it runs in either environment."""

import json
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    start = perf_counter()
    result = work(*arguments, **options)
    return perf_counter() - start, result


def rmse(estimate: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((estimate - truth) ** 2)))


def pendulum_return(policy: Callable[[np.ndarray], np.ndarray]) -> float:
    """The mean of 50 episodes, from the same starts for every policy."""
    import gymnasium

    envs = [gymnasium.make("Pendulum-v1") for _ in range(50)]
    observations, total = [env.reset(seed=seed)[0] for seed, env in enumerate(envs)], 0.0
    for _ in range(200):
        steps = [env.step(action) for env, action in zip(envs, policy(np.array(observations)), strict=True)]
        observations, total = [step[0] for step in steps], total + sum(float(step[1]) for step in steps)
    return total / len(envs)


def serve(probes: dict[str, Any]) -> None:
    """Run the probe that the command line names, and print its figures as the last line."""
    print("\n" + json.dumps(probes[sys.argv[1]](**json.loads(sys.argv[2]))))
