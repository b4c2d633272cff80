"""Learn a good policy from the fewest reward labels."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:  # for editors and type checkers; at run time `__getattr__` loads each name
    from rlf_nb.completion.complete import Completion, complete
    from rlf_nb.data.errors import DataError, DataWarning
    from rlf_nb.data.load import load
    from rlf_nb.data.save import save
    from rlf_nb.data.transitions import Transitions
    from rlf_nb.evaluation.environment import evaluate
    from rlf_nb.evaluation.estimate import Estimator, ReturnEstimate
    from rlf_nb.evaluation.replay import OutsideData, estimate_return
    from rlf_nb.offline.iql import train_iql
    from rlf_nb.offline.policy import Policy
    from rlf_nb.offline.training import Learner
    from rlf_nb.pamc.train import train_pamc
    from rlf_nb.representation.representation import Representation
    from rlf_nb.rewards.feedback import Feedback
    from rlf_nb.rewards.likelihoods import Likelihood
    from rlf_nb.rewards.model import RewardModel
    from rlf_nb.study.questions import Question
    from rlf_nb.study.report import Report
    from rlf_nb.study.stopping import Advice
    from rlf_nb.study.study import Study
    from rlf_nb.study.training import train

__version__ = version("rlf_nb")

if "rlf_nb/TwoRooms-v0" not in gymnasium.registry:
    gymnasium.register("rlf_nb/TwoRooms-v0", "rlf_nb.tasks.two_rooms:TwoRooms", max_episode_steps=60)

# Names load on first use, so that `rlf --help` and reading a file do not wait for JAX.
_HOMES = {
    "Completion": "completion.complete",
    "complete": "completion.complete",
    "DataError": "data.errors",
    "DataWarning": "data.errors",
    "load": "data.load",
    "save": "data.save",
    "Transitions": "data.transitions",
    "evaluate": "evaluation.environment",
    "Estimator": "evaluation.estimate",
    "ReturnEstimate": "evaluation.estimate",
    "OutsideData": "evaluation.replay",
    "estimate_return": "evaluation.replay",
    "train_iql": "offline.iql",
    "Policy": "offline.policy",
    "Learner": "offline.training",
    "train_pamc": "pamc.train",
    "Representation": "representation.representation",
    "Feedback": "rewards.feedback",
    "Likelihood": "rewards.likelihoods",
    "RewardModel": "rewards.model",
    "Question": "study.questions",
    "Report": "study.report",
    "Advice": "study.stopping",
    "Study": "study.study",
    "train": "study.training",
}
__all__ = [
    "Advice",
    "Completion",
    "DataError",
    "DataWarning",
    "Estimator",
    "Feedback",
    "Learner",
    "Likelihood",
    "OutsideData",
    "Policy",
    "Question",
    "Report",
    "Representation",
    "ReturnEstimate",
    "RewardModel",
    "Study",
    "Transitions",
    "complete",
    "estimate_return",
    "evaluate",
    "load",
    "save",
    "train",
    "train_iql",
    "train_pamc",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # so that a mistyped name is an error to a type checker too

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'rlf_nb' has no attribute {name!r}")
        return getattr(import_module(f"rlf_nb.{_HOMES[name]}"), name)
