"""The peers' side of each comparison. It runs in their own environment, without rlf_nb."""

from time import perf_counter
from typing import Any

import numpy as np
from probe import pendulum_return, rmse, serve, timed


def _d3rlpy(path: str, seed: int, hidden: list[int], name: str = "IQL", **settings: Any) -> tuple[Any, Any]:
    """A built learner and its data. Updating it directly skips `fit`'s logging, which only slows it."""
    import d3rlpy

    d3rlpy.seed(seed)
    arrays, network = np.load(path), d3rlpy.models.VectorEncoderFactory(hidden)
    data = d3rlpy.dataset.MDPDataset(
        *(arrays[name].astype(np.float32) for name in ("observations", "actions", "rewards", "terminals", "timeouts"))
    )
    parts = ("actor", "critic", "value") if name == "IQL" else ("actor", "critic")
    networks = {f"{part}_encoder_factory": network for part in parts}
    learner = getattr(d3rlpy.algos, f"{name}Config")(**networks, **settings).create(device="cpu")
    d3rlpy.algos.utility.build_scalers_with_transition_picker(learner, data)
    learner.build_with_dataset(data)
    return learner, data


def _update(learner: Any, data: Any, steps: int) -> None:
    for _ in range(steps):
        learner.update(data.sample_transition_batch(learner.batch_size))


def iql_rate(seed: int) -> dict:
    learner, data = _d3rlpy("noise.npz", seed, [256, 256])
    _update(learner, data, 20)
    return {"rate": 300 / timed(_update, learner, data, 300)[0]}


def td3_bc_rate(seed: int) -> dict:
    """At the size of ours: one critic, and an actor's update in every step."""
    learner, data = _d3rlpy(
        "noise.npz", seed, [64, 64], "TD3PlusBC", batch_size=128, n_critics=1, update_actor_interval=1
    )
    _update(learner, data, 20)
    return {"rate": 500 / timed(_update, learner, data, 500)[0]}


def pendulum(seed: int, hidden: list[int], rate: float, limit: float = 180, **settings: Any) -> dict:
    """Stops at the first check that reaches -200, or after `limit` seconds. The checks are not timed."""
    start = perf_counter()
    from d3rlpy import preprocessing

    learner, data = _d3rlpy(
        "pendulum.npz",
        seed,
        hidden,
        actor_learning_rate=rate,
        critic_learning_rate=rate,
        observation_scaler=preprocessing.StandardObservationScaler(),
        action_scaler=preprocessing.MinMaxActionScaler(),
        reward_scaler=preprocessing.StandardRewardScaler(),
        **settings,
    )
    seconds, steps, score = perf_counter() - start, 0, -np.inf
    while score < -200 and seconds < limit:
        seconds, steps = seconds + timed(_update, learner, data, 500)[0], steps + 500
        score = pendulum_return(learner.predict)
    return {"seconds": seconds, "score": score, "steps": steps}


def choose(seed: int) -> dict:
    from skactiveml.pool import CoreSet

    columns = np.load("pendulum_columns.npy")
    seconds, rows = timed(CoreSet(random_state=seed).query, columns, np.full(len(columns), np.nan), batch_size=100)
    return {"seconds": seconds, "rows": rows.tolist()}


def als(seed: int, **settings: Any) -> dict:
    from cmfrec import CMF
    from scipy.sparse import coo_matrix

    truth, seen = (np.load("matrix.npz")[name] for name in ("truth", "seen"))
    known, hidden = np.nonzero(~np.isnan(seen)), np.nonzero(np.isnan(seen))
    model = CMF(random_state=seed + 1, nthreads=1, precompute_for_predictions=False, **settings)
    seconds, _ = timed(model.fit, coo_matrix((seen[known], known), seen.shape))
    return {"seconds": seconds, "rmse": rmse(model.predict(*hidden), truth[hidden])}


def _tabular(task: str, copies: int, seed: int) -> Any:
    """Our task, with all its copies stepped at once in NumPy, so that Python's loops do not hold the peer back."""
    from gymnasium import spaces
    from stable_baselines3.common.vec_env import VecEnv

    arrays, rng = dict(np.load(f"{task}.npz")), np.random.default_rng(seed)
    (states, actions), shown = arrays["rewards"].shape, arrays.get("coordinates")

    class Copies(VecEnv):
        def reset(self) -> np.ndarray:
            self.states, self.clock = rng.integers(states, size=copies), 0
            return self.observe()

        def observe(self) -> np.ndarray:
            return self.states if shown is None else shown[self.states]

        def step_async(self, actions: np.ndarray) -> None:
            self.actions = actions

        def step_wait(self) -> tuple:
            pair, self.clock = (self.states, self.actions), self.clock + 1
            branch = (arrays["chances"][pair].cumsum(1)[:, :-1] < rng.random((copies, 1))).sum(1)
            self.states, rewards = arrays["successors"][*pair, branch], rng.normal(arrays["rewards"][pair], 0.05)
            paid.append(rewards.mean())
            if self.clock < 50:
                return self.observe(), rewards, np.zeros(copies, bool), [{}] * copies
            last = [{"terminal_observation": each, "TimeLimit.truncated": True} for each in self.observe()]
            return self.reset(), rewards, np.ones(copies, bool), last

        get_attr = set_attr = env_method = env_is_wrapped = close = lambda *_, **__: [None] * copies

    paid: list[float] = []
    seen = spaces.Discrete(states) if shown is None else spaces.Box(-1, 1, shown.shape[1:])
    return Copies(copies, seen, spaces.Discrete(actions)), paid


def ppo(seed: int, task: str, settings: dict) -> dict:
    from stable_baselines3 import PPO

    env, paid = _tabular(task, settings["copies"], seed)
    length = settings["batch"] // settings["copies"]
    model = PPO(
        "MlpPolicy",
        env,
        settings["learning_rate"],
        n_steps=length,
        batch_size=settings["batch"] // settings["minibatches"],
        n_epochs=settings["epochs"],
        gamma=0.9,
        gae_lambda=settings["trace"],
        clip_range=settings["clip"],
        ent_coef=settings["entropy"],
        policy_kwargs={"net_arch": settings["hidden"]},
        seed=seed,
        device="cpu",
    ).learn(8000)
    return {"rate": 40_000 / timed(model.learn, 40_000)[0], "reward": float(np.mean(paid[-length:]))}


if __name__ == "__main__":
    serve(globals())
