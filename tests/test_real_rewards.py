"""The defaults on published data. Returns over many seeds are in the label benchmark."""

import numpy as np
import pytest

import rlf_nb as rlf

pytestmark = pytest.mark.filterwarnings("ignore:dropped")


def test_fifty_labels_explain_the_door_rewards(shared_data):
    data, shares = rlf.load(shared_data / "minari/D4RL/door/human-v2"), []
    for seed in range(5):
        study = rlf.Study(data.without_rewards(), seed=seed)
        study.run(lambda rows: data.rewards[rows], budget=50)
        annotated = study.annotate()
        true, estimated = data.rewards[annotated.estimated], annotated.rewards[annotated.estimated]
        shares.append(1 - np.mean((estimated - true) ** 2) / true.var())
    print(np.round(shares, 3))
    assert np.mean(shares) >= 0.97
