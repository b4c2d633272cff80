"""ICU-Sepsis on the real tables."""

import numpy as np
import pytest
from scipy import sparse

from rlf_nb.tasks.sepsis import sepsis_data, sepsis_references, sepsis_survival


@pytest.fixture(scope="module")
def path(shared_data):
    return shared_data / "icu_sepsis.npz"


def test_references_match_the_published_rates_and_value_iteration(path):
    references = sepsis_references(path)
    assert references == pytest.approx({"random": 0.78, "clinicians": 0.78, "optimal": 0.88}, abs=0.005)

    with np.load(path) as file:
        transitions, start = file["tx_mat"], file["d_0"]
    survives = transitions[:, :, 714]
    onward = sparse.csr_array(transitions.reshape(-1, 716))
    values = np.zeros(716)
    for _ in range(400):
        action_values = survives + (onward @ values).reshape(716, 25)
        values = action_values.max(axis=1)
    assert references["optimal"] == pytest.approx(start @ values, abs=1e-6)
    assert sepsis_survival(path, action_values.argmax(axis=1).take) == pytest.approx(start @ values, abs=1e-6)

    data = sepsis_data(path, seed=0)
    outcomes = data.rewards[data.terminated]
    assert abs(outcomes.mean() - references["clinicians"]) < 4 * outcomes.std() / np.sqrt(len(outcomes))
    assert set(data.next_observations[data.terminated, 0]) == {713, 714}
    assert data.layout.categories == (716,) and data.action_space.n == 25
