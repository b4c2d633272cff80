"""Learn a good policy from the fewest reward labels."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

import gymnasium

__version__ = version("rlf_nb")

if "rlf_nb/TwoRooms-v0" not in gymnasium.registry:
    gymnasium.register("rlf_nb/TwoRooms-v0", "rlf_nb.tasks.two_rooms:TwoRooms", max_episode_steps=60)

# Names load on first use, so that `rlf --help` and reading a file do not wait for JAX.
_HOMES = {
    "Transitions": "data.transitions",
    "load": "data.load",
    "save": "data.save",
    "Study": "study.study",
    "train_iql": "offline.iql",
    "Policy": "offline.policy",
    "evaluate": "evaluation.environment",
    "complete": "completion.complete",
    "train_pamc": "pamc.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rlf_nb' has no attribute {name!r}")
    return getattr(import_module(f"rlf_nb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
