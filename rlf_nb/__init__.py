"""Learn a good policy from the fewest reward labels."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

__version__ = version("rlf_nb")

# Names load on first use, so that `rlf --help` and reading a file do not wait for JAX.
_HOMES = {
    "Transitions": "data.transitions",
    "load": "data.load",
    "save": "data.save",
    "Study": "study.study",
    "train_iql": "agents.iql",
    "Policy": "agents.policy",
    "evaluate": "agents.evaluation",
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
