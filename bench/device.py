"""Run the main job, IQL at the paper's size, and PAMC on JAX's default device. It needs no peers."""

import gymnasium
import jax
from probe import timed

import rlf_nb as rlf
from rlf_nb.experiments.domains import make_domain
from rlf_nb.tasks.reveal import RevealRewards

print(f"jax {jax.__version__} on {jax.devices()[0].device_kind}")
for name, budget in [("two-rooms", 60), ("pendulum", 30)]:
    task = make_domain(name)
    study = rlf.Study(task.data.without_rewards())
    study.run(task.data.rewards.__getitem__, budget)
    seconds, policy = timed(rlf.train_iql, study.annotate(), progress=False)
    print(f"{name}, {budget} labels: trained in {seconds:.1f} s; return {task.score(policy):.1f}")
    print(f"  estimated from the log: {study.evaluate(policy).value:.1f}")

_, short, long = (
    timed(rlf.train_iql, task.data, preset="paper-halfcheetah", steps=steps, progress=False)[0]
    for steps in (100, 100, 10_100)
)
print(f"pendulum, the paper's networks: {10_000 / (long - short):,.0f} updates a second")

agent = rlf.train_pamc(lambda: RevealRewards(gymnasium.make("CartPole-v1"), 0.1), 40_000)
print(f"PAMC on CartPole: return {rlf.evaluate(agent, 'CartPole-v1', episodes=10).mean():.0f}")
