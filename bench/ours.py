"""Our side of each comparison. Each probe runs in a fresh process, and imports what it needs."""

import re
from pathlib import Path
from time import perf_counter

import numpy as np
from probe import pendulum_return, rmse, serve, timed


def matrix_products(seed: int) -> dict:
    """The best float32 rate of NumPy and of JAX, at the networks' size and at a larger one."""
    import jax

    rates = []
    for size, count in [(256, 400), (1024, 10)]:
        matrix = np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size)))[0].astype(np.float32)
        chain = jax.jit(lambda m, count=count: jax.lax.fori_loop(0, count, lambda _, x: x @ m, m))
        for work in (lambda m, count=count: [(m @ m)[0, 0] for _ in range(count)], lambda m, f=chain: np.asarray(f(m))):
            rates += [2 * size**3 * count / timed(work, matrix)[0] / 1e9 for _ in range(4)]
    return {"gflops": max(rates)}


def iql_rate(seed: int) -> dict:
    """A long run less a short one, which leaves out compilation and set-up."""
    import rlf_nb as rlf

    data = rlf.load("noise.npz").take(slice(20_000))
    _, short, long = (
        timed(rlf.train_iql, data, seed, preset="paper-halfcheetah", steps=steps, progress=False)[0]
        for steps in (100, 100, 1600)
    )
    return {"rate": 1500 / (long - short)}


def td3_bc_rate(seed: int) -> dict:
    import rlf_nb as rlf
    from rlf_nb.offline.problem import pose
    from rlf_nb.offline.td3_bc import TD3BC
    from rlf_nb.offline.training import fit_policy

    problem = pose(rlf.load("noise.npz").take(slice(20_000)), seed, waves=0)
    _, short, long = (timed(fit_policy, TD3BC(steps=steps), problem)[0] for steps in (100, 100, 5100))
    return {"rate": 5000 / (long - short)}


def pendulum(seed: int, **settings) -> dict:
    start = perf_counter()
    import rlf_nb as rlf

    policy = rlf.train_iql(rlf.load("pendulum.npz"), seed, progress=False, **settings)
    return {"seconds": perf_counter() - start, "score": pendulum_return(policy)}


def _features(seed: int) -> np.ndarray:
    """256 Fourier features of the first 200,000 rows of a maze's log."""
    from rlf_nb.rewards.features import fourier_features
    from rlf_nb.rewards.model import RewardLearner

    learner = RewardLearner(data := _maze(400_000))
    return fourier_features(
        learner.inputs(data, slice(200_000)), learner.inputs.categorical, learner.pool.guess.inverse_lengths, 128, seed
    )


def greedy(seed: int, count: int) -> dict:
    from rlf_nb.selection.design import greedy_picks

    features = _features(seed)
    seconds, picks = timed(greedy_picks, features, np.eye(256), count)
    np.save("greedy_picks.npy", picks)
    return {"seconds": seconds}


def recompute(seed: int, count: int) -> dict:
    """The textbook loop, following our picks. Every pick costs it the same, so it times and checks 25 of them."""
    features, inverse, shortfall, seconds = _features(seed), np.eye(256), 0.0, 0.0
    for number, pick in enumerate(picks := np.load("greedy_picks.npy")[:count], 1):
        if number % (count // 25) == 0:
            start = perf_counter()
            variances = np.concatenate([np.vecdot(part @ inverse, part) for part in np.array_split(features, 100)])
            variances[picks[: number - 1]] = 0  # a row is labelled once
            seconds, shortfall = seconds + perf_counter() - start, max(shortfall, 1 - variances[pick] / variances.max())
        pull = inverse @ features[pick]
        inverse -= np.outer(pull, pull) / (1 + pull @ features[pick])
    return {"seconds": seconds * count / 25, "shortfall": shortfall}


def reward_error(rows: list[int]) -> dict:
    import rlf_nb as rlf
    from rlf_nb.rewards.model import RewardLearner

    data = rlf.load("pendulum.npz")
    return {"rmse": rmse(RewardLearner(data).fit(rows, data.rewards[rows]).predict(data).mean, data.rewards)}


def choose(seed: int, strategy: str, batch: int = 100) -> dict:
    from rlf_nb import Study, load

    data, start = load("pendulum.npz"), perf_counter()
    study = Study(data.without_rewards(), seed=seed, strategy=strategy)
    study.run(lambda rows: data.rewards[rows], 100, batch)
    return {"seconds": perf_counter() - start, "rows": list(study.labels)}


def _maze(size: int):
    """The start of the large maze's log of 1,000,000 steps, or that log several times over."""
    from rlf_nb import Transitions
    from rlf_nb.tasks.mazes import Maze, maze_data

    log, rows = maze_data(Maze("large"), Maze("large").goal(0)), np.arange(size) % 1_000_000
    names = "observations", "actions", "next_observations", "rewards", "terminated", "truncated"
    return Transitions(*(getattr(log, name)[rows] for name in names))


def _peak() -> float:
    """This process's largest memory so far, in GB."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def label(seed: int, size: int, budget: int) -> dict:
    from rlf_nb import Study

    data, start = _maze(size), perf_counter()
    study = Study(data.without_rewards(), seed=seed)
    study.run(lambda rows: data.rewards[rows], budget)
    error = rmse(study.annotate().rewards, data.rewards)
    return {"seconds": perf_counter() - start, "gigabytes": _peak(), "rmse": error}


def wait(seed: int, size: int) -> dict:
    """The time to the first row, and the median time to store a label and get the next, from 60 to 90 labels."""
    from tempfile import TemporaryDirectory

    from rlf_nb import Study

    data = _maze(size)
    with TemporaryDirectory(dir=".") as folder:
        start = perf_counter()
        study = Study(data.without_rewards(), Path(folder) / "labels.rlf", seed=seed)
        rows, setup, waits = study.ask(1), perf_counter() - start, []
        study.run(lambda rows: data.rewards[rows], 60)
        rows = study.ask(1)
        for _ in range(30):
            start = perf_counter()
            study.tell(rows, data.rewards[rows])
            rows = study.ask(1)
            waits.append(perf_counter() - start)
    return {"seconds": float(np.median(waits)), "longest": max(waits), "setup": setup}


def wait_for_comparison(seed: int, size: int) -> dict:
    """The median time to store a comparison and get the next, from 100 to 110 comparisons."""
    from tempfile import TemporaryDirectory

    from rlf_nb import Study
    from rlf_nb.experiments.feedback_raters import ScriptedRater

    data = _maze(size)
    rater = ScriptedRater(data, 10, seed)
    with TemporaryDirectory(dir=".") as folder:
        study = Study(data.without_rewards(), Path(folder) / "comparisons.rlf", seed=seed)
        study.run(rater, 100, 50, kind="comparison")
        questions, waits = study.ask(1, kind="comparison"), []
        for _ in range(10):
            start = perf_counter()
            study.tell(questions, rater(questions))
            questions = study.ask(1, kind="comparison")
            waits.append(perf_counter() - start)
    return {"seconds": float(np.median(waits)), "longest": max(waits)}


def _labelled(data, count: int, seed: int):
    from rlf_nb import Study

    study, rows = Study(data.without_rewards(), seed=seed), np.random.default_rng(seed).choice(len(data), count, False)
    study.tell(rows, data.rewards[rows])
    return study


def _next_rows(study, data) -> float:
    """The median time to store a label and get the next row."""
    rows, waits = study.ask(1), []
    for _ in range(7):
        start = perf_counter()
        study.tell(rows, data.rewards[rows])
        rows = study.ask(1)
        waits.append(perf_counter() - start)
    return float(np.median(waits))


def refit(seed: int, labels: int) -> dict:
    """A whole fit of the reward model on the arm's 20 columns, and then the wait for the next row."""
    from rlf_nb.experiments.suite import suite_log

    study = _labelled(data := suite_log("arm", seed).data, labels, seed)
    return {"seconds": timed(lambda: study.reward_model)[0], "wait": _next_rows(study, data)}


def wide(seed: int, rows: int, columns: int) -> dict:
    """One ask and the annotation, with 100 labels, on a noisy random mixture of the Pendulum log's columns."""
    import rlf_nb as rlf

    log, rng = rlf.load("pendulum.npz"), np.random.default_rng(seed)
    names, order = ("observations", "actions", "next_observations", "rewards"), np.arange(rows + 1) % len(log)
    log = rlf.Transitions(*(getattr(log, name)[order] for name in names), truncated=~log.continues[order])
    mixed = rng.standard_normal((rows + 1, columns), np.float32)
    mixed += log.observations @ rng.standard_normal((3, columns), np.float32) * 5
    data = rlf.Transitions(mixed[:-1], log.actions[:-1], mixed[1:].copy(), log.rewards[:-1]).take(log.continues[:-1])
    del mixed
    start = perf_counter()
    study = _labelled(data, 100, seed)
    study.ask(1)
    error = rmse(study.annotate().rewards, data.rewards)
    return {"seconds": perf_counter() - start, "gigabytes": _peak(), "rmse": error, "wait": _next_rows(study, data)}


def train(seed: int) -> dict:
    """`study.train()` on the Pendulum log with 100 labels, and then one action in Python and from the exported file."""
    import onnxruntime

    import rlf_nb as rlf

    data = rlf.load("pendulum.npz")
    seconds, policy = timed(_labelled(data, 100, seed).train, progress=False)
    policy.export("pendulum.onnx", overwrite=True)
    session, row = onnxruntime.InferenceSession("pendulum.onnx"), data.observations[:1]
    acts = {"python_ms": lambda: policy(row[0]), "onnx_ms": lambda: session.run(None, {"observations": row})}
    waits = {name: 1000 * np.median([timed(act)[0] for _ in range(1000)]) for name, act in acts.items()}
    return {"seconds": seconds, "gigabytes": _peak(), "score": pendulum_return(policy)} | waits


def read_csv(seed: int, reader: str) -> dict:
    import pandas as pd

    from rlf_nb import load

    return {"seconds": timed(load if reader == "ours" else pd.read_csv, "long.csv")[0], "gigabytes": _peak()}


def als(seed: int, **settings) -> dict:
    from rlf_nb.completion.als import fit_als
    from rlf_nb.completion.entries import gather

    truth, seen = (np.load("matrix.npz")[name] for name in ("truth", "seen"))
    rows, columns = np.nonzero(~np.isnan(seen))
    values = seen[rows, columns]
    seconds, fit = timed(lambda: fit_als(gather(values, rows, columns, seen.shape), seed=seed, **settings))
    hidden = np.nonzero(np.isnan(seen))
    return {"seconds": seconds, "rmse": rmse(fit.mean(*hidden), truth[hidden])}


def ppo(seed: int, task: str) -> dict:
    from rlf_nb.pamc.ppo import train_ppo
    from rlf_nb.tasks.low_rank import gridworld, random_mdp

    env = random_mdp() if task == "table" else gridworld(coordinates=True)
    first, short, long = (timed(train_ppo, env, steps, seed, discount=0.9) for steps in (8000, 8000, 208_000))
    reward = float(long[1].history["revealed_reward"][long[1].history["step"] == 48_000][0])
    return {"rate": 200_000 / (long[0] - short[0]), "compiling": first[0] - short[0], "reward": reward}


if __name__ == "__main__":
    serve(globals())
