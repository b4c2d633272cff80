"""Write the arrays that both sides read into the working directory."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from rlf_nb.completion.entries import observe, planted_matrix
from rlf_nb.experiments.domains import make_domain
from rlf_nb.rewards.model import RewardLearner
from rlf_nb.tasks.low_rank import gridworld, random_mdp
from rlf_nb.tasks.mazes import Maze, maze_data


def write_inputs(pendulum: str | None) -> None:
    data = make_domain("pendulum", 0, pendulum).data
    arrays = {name: getattr(data, name) for name in ("observations", "actions", "next_observations", "rewards")}
    np.savez("pendulum.npz", **arrays, terminals=data.terminated, timeouts=~data.continues & ~data.terminated)
    np.save("pendulum_columns.npy", RewardLearner(data).inputs(data, slice(None)))

    rng, size = np.random.default_rng(0), 100_000
    states = rng.normal(size=(size + 1, 17)).astype(np.float32)
    np.savez(
        "noise.npz",
        observations=states[:-1],
        actions=rng.uniform(-1, 1, (size, 6)).astype(np.float32),
        next_observations=states[1:],
        rewards=rng.normal(size=size).astype(np.float32),
        terminals=np.zeros(size, bool),
        timeouts=np.arange(size) % 1000 == 999,
    )

    walks = rng.normal(size=(28, 1_000_000)).round(4)
    columns = {"episode": np.arange(1_000_000) // 200, "action": rng.uniform(-1, 1, 1_000_000).round(4)}
    csv.write_csv(pa.table(columns | {f"sensor_{index}": walk for index, walk in enumerate(walks)}), "long.csv")

    maze_data(Maze("large"), Maze("large").goal(0))  # fills the cache

    truth = planted_matrix((5000, 500), 10)
    np.savez("matrix.npz", truth=truth, seen=observe(truth, 0.05, noise=0.1)[0])

    for name, task in [("table", random_mdp()), ("network", gridworld(coordinates=True))]:
        shown = {} if task.coordinates is None else {"coordinates": task.coordinates}
        np.savez(f"{name}.npz", successors=task.successors, chances=task.chances, rewards=task.rewards[0], **shown)
