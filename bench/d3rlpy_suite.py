"""Score d3rlpy's learners on the reported half of the suite, resumably, in the environment of `make bench`."""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rlf_nb.data.transitions import Transitions
from rlf_nb.experiments.suite import REPORTED, suite_log
from rlf_nb.offline.problem import pose
from rlf_nb.sweeps.sweep import run_sweep

HERE = Path(__file__).resolve().parent
PEER = [HERE.parent / ".venv-peers" / "bin" / "python", HERE / "d3rlpy_server.py"]


def learners(data: Transitions) -> list[str]:
    """Of IQL, TD3+BC and CQL, d3rlpy has only the last for choices."""
    return ["DiscreteCQL"] if data.discrete else ["IQL", "TD3PlusBC", "CQL"]


def peer_run(log: str, seed: int, learner: str, seconds: float) -> dict:
    """The peer gets every reward, and the scaling that our learners get."""
    truth = suite_log(log, seed)
    problem = pose(truth.data, seed, jump=1, waves=0)
    batch = problem.batch()
    with TemporaryDirectory() as folder:
        np.savez(
            path := Path(folder, "log.npz"),
            observations=batch.inputs,
            actions=batch.actions.reshape(len(batch.rewards), -1),
            rewards=batch.rewards[:, None] / batch.rewards.std(),
            next_observations=batch.next_inputs,
            terminals=batch.discounts[:, None] == 0,
        )
        command = [*PEER, path, learner, *map(str, (problem.coding.width, seconds, seed))]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

            def policy(rows: np.ndarray) -> np.ndarray:
                inputs = problem.encoder(problem.time_scale.representation(rows))
                print(json.dumps(inputs.tolist()), file=peer.stdin, flush=True)
                return problem.coding.decode(np.array(json.loads(peer.stdout.readline())))

            return {"updates": int(peer.stdout.readline()), "score": round(truth.score(policy), 4)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[30])
    parser.add_argument("--seconds", type=float, default=60, help="of one core, for each learner's updates")
    arguments = parser.parse_args()
    runs = [
        {"log": log, "seed": seed, "learner": learner, "seconds": arguments.seconds}
        for seed in arguments.seeds
        for log in REPORTED
        for learner in learners(suite_log(log).data)
    ]
    run_sweep(peer_run, runs, HERE.parent / "nbs" / "results" / "training_d3rlpy.csv", workers=0)
