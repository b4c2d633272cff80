"""Train one of d3rlpy's learners at its defaults, then answer each line of observations with a line of actions."""

import json
import sys
from contextlib import redirect_stdout
from time import process_time

import numpy as np

path, name, width, seconds, seed = sys.argv[1:]
arrays = {key: array.astype(np.float32) for key, array in np.load(path).items()}
rng = np.random.default_rng(int(seed))

with redirect_stdout(sys.stderr):  # d3rlpy logs there
    import d3rlpy
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    d3rlpy.seed(int(seed))
    learner = getattr(d3rlpy.algos, f"{name}Config")().create(device="cpu")
    learner.create_impl(arrays["observations"].shape[1:], int(width))
    end = process_time() + float(seconds)
    while process_time() < end:  # batches cut from arrays are quicker than d3rlpy's own, so it gets more updates
        rows = rng.integers(len(arrays["rewards"]), size=learner.batch_size)
        batch = {key: array[rows] for key, array in arrays.items()}
        rest = {"next_actions": batch["actions"], "intervals": np.ones_like(batch["rewards"]), "transitions": []}
        learner.update(d3rlpy.dataset.TransitionMiniBatch(**batch, **rest))

print(learner.grad_step, flush=True)
for line in sys.stdin:
    print(json.dumps(learner.predict(np.array(json.loads(line), np.float32)).tolist()), flush=True)
