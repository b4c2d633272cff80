"""The assembler finds nothing to cut in the logs of our own tasks, with their moving targets and restocks."""

import numpy as np
import pytest

import rlf_nb as rlf
from rlf_nb.experiments.suite import REPORTED, TUNING, suite_log

pytestmark = pytest.mark.filterwarnings("ignore:dropped")


@pytest.mark.parametrize("name", [name for name in (*TUNING, *REPORTED) if name != "sepsis"])
def test_no_transition_is_lost(name):
    try:
        data = suite_log(name, 0).data
    except FileNotFoundError as error:  # a task from the `suite` extra
        pytest.skip(str(error))
    arrays = {"obs": data.observations, "actions": data.actions, "episode": data.episode, "terminated": data.terminated}
    found = rlf.load(arrays)
    assert len(found) == (data.continues | data.terminated).sum() and found.discrete == data.discrete
    np.testing.assert_array_equal(found.next_observations[found.has_next], data.next_observations[data.continues])
