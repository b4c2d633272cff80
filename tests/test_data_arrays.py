"""Every form of an array log gives the transitions that a plain loop over its episodes gives."""

import pickle
import tracemalloc

import h5py
import numpy as np
import pytest
from gymnasium import spaces

import rlf_nb as rlf
from rlf_nb.data.errors import DataError, DataWarning

pytestmark = pytest.mark.filterwarnings("ignore:dropped")

# Terminated, timed out, one terminated step, one timed-out step, and left open.
OBSERVATIONS = np.float32([[value, -value] for value in (0, 1, 2, 10, 11, 12, 20, 30, 40, 41)])
TERMINALS, TIMEOUTS = np.isin(np.arange(10), [2, 6]), np.isin(np.arange(10), [5, 7])
ENDS = TERMINALS | TIMEOUTS
STEPS = {"observations": OBSERVATIONS, "actions": OBSERVATIONS / 8, "rewards": OBSERVATIONS[:, 0] + 0.5}
D4RL = STEPS | {"terminals": TERMINALS, "timeouts": TIMEOUTS}
EPISODES = np.array([0, 0, 0, 1, 1, 1, 2, 3, 4, 4])


def write(path, arrays):
    if path.suffix == ".npz":
        np.savez(path, **arrays)
    else:
        with h5py.File(path, "w") as file:
            file.update(arrays)
    return path


@pytest.fixture(params=["log.hdf5", "log.npz", None])
def load(request, tmp_path):
    def load(arrays, **options):
        return rlf.load(write(tmp_path / request.param, arrays) if request.param else arrays, **options)

    return load


def without(arrays, *names):
    return {name: values for name, values in arrays.items() if name not in names}


def check(data):
    assert data.observations[:, 0].tolist() == [0, 1, 2, 10, 11, 20, 40]
    assert data.next_observations[:, 0].tolist() == [1, 2, 2, 11, 12, 20, 41]
    assert data.terminated.tolist() == (~data.has_next).tolist() == [0, 0, 1, 0, 0, 1, 0]
    assert data.truncated[:-1].tolist() == [0, 0, 0, 0, 1, 0]
    assert data.continues.tolist() == [1, 1, 0, 1, 0, 0, 0]
    assert (10 * data.episode + data.step == data.observations[:, 0]).all()
    assert (data.actions == data.observations / 8).all() and (data.rewards == data.observations[:, 0] + 0.5).all()


FORMS = {
    "d4rl": D4RL,
    "both flags": D4RL | {"timeouts": ENDS},
    "d3rlpy": STEPS | {"terminals": TERMINALS * 1.0, "episode_terminals": ENDS * 1.0},
    "last two rows": STEPS | {"terminals": np.isin(np.arange(10), [1, 2, 6]), "episode_terminals": ENDS},
    "float64 columns": {name: np.float64(values).reshape(10, -1) for name, values in D4RL.items()},
    "other names": dict(zip(["obs", "acts", "rews", "terminated", "truncated"], D4RL.values(), strict=True)),
    "other case": {name.title(): values for name, values in D4RL.items()},
    "done means either": STEPS | {"dones": ENDS, "timeouts": TIMEOUTS},
    "done and terminated": STEPS | {"done": ENDS, "terminated": TERMINALS},
    "start flags": STEPS | {"dones": TERMINALS, "episode_starts": np.r_[True, ENDS[:-1]]},
    "start indices": STEPS | {"dones": TERMINALS, "episode_starts": [0, 3, 6, 7, 8]},
    "split points": STEPS | {"dones": TERMINALS, "indices": [3, 6, 7, 8]},
    "last rows": STEPS | {"dones": TERMINALS, "episode_ends": [2, 5, 6, 7, 9]},
    "rows after": STEPS | {"dones": TERMINALS, "episode_ends": [3, 6, 7, 8, 10]},
    "last rows, open": STEPS | {"dones": TERMINALS, "episode_ends": [2, 5, 6, 7]},
    "rows after, open": STEPS | {"dones": TERMINALS, "episode_ends": [3, 6, 7, 8]},
    "lengths": STEPS | {"dones": TERMINALS, "episode_lengths": [3, 3, 1, 1, 2]},
    "episode numbers": STEPS | {"dones": TERMINALS, "episode": EPISODES},
    "step numbers": STEPS | {"dones": TERMINALS, "step": [0, 1, 2, 0, 1, 2, 0, 0, 0, 1]},
    "extra fields": D4RL | {"infos/qpos": np.zeros((10, 3)), "metadata/algorithm": np.bytes_("SAC"), "episodes": 5},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(load, form):
    before = OBSERVATIONS.copy()
    with pytest.warns(DataWarning, match="dropped 3 of 10 steps"):
        check(load(FORMS[form]))
    assert (before == OBSERVATIONS).all()


def test_names_of_the_users_own(load):
    arrays = dict(zip(["x", "u", "gain", "fell", "stopped"], D4RL.values(), strict=True)) | {"run": EPISODES + 100}
    with pytest.raises(DataError, match=r"no observations or actions; it holds .*x \(10, 2\)"):
        load(arrays)
    data = load(
        arrays, observations="x", actions="u", rewards="gain", terminated="fell", truncated="stopped", ids="run"
    )
    check(data)
    assert (data.ids["run"] == data.episode + 100).all()


def test_missing_rewards(load):
    assert np.isnan(load(without(D4RL, "rewards")).rewards).all() and not load(D4RL, rewards=[]).labelled.any()
    some = load(D4RL | {"rewards": np.where(TERMINALS, 1.0, np.nan)})
    assert some.labelled.tolist() == some.terminated.tolist()


def test_shuffled_and_repeated_rows_with_next_observations(load):
    order = np.array([9, 4, 2, 2, 0, 1, 5, 3, 8, 7, 6])
    data = load(
        {name: values[order] for name, values in (D4RL | {"next_observations": OBSERVATIONS + [1, -1]}).items()}
    )
    assert (data.observations == OBSERVATIONS[order]).all() and (
        data.next_observations[:, 0] == data.observations[:, 0] + 1
    ).all()
    assert (data.terminated == TERMINALS[order]).all() and (data.truncated == TIMEOUTS[order]).all()
    assert np.flatnonzero(data.continues).tolist() == [4] and data.has_next.all()


@pytest.mark.parametrize("extra", [{}, {"episode": EPISODES}])
@pytest.mark.parametrize("order", [np.arange(10), np.array([9, 1, 4, 2, 6, 0, 5, 3, 8, 7])])
def test_two_terminal_rows_with_next_observations(load, order, extra):
    arrays = FORMS["last two rows"] | {"next_observations": OBSERVATIONS + [1, -1]} | extra
    data = load({name: values[order] for name, values in arrays.items()})
    assert (data.terminated == TERMINALS[order]).all() and (data.truncated == TIMEOUTS[order]).all()


def test_nested_observations(load):
    parts = {"observations/b": OBSERVATIONS[:, 1], "observations/a/x": OBSERVATIONS[:, :1]}
    data = load(without(D4RL, "observations") | parts)
    check(data)
    assert data.layout.flatten({"b": -3, "a": {"x": [3]}})[0].tolist() == [[3, -3]]
    camera = {"observations/camera": np.zeros((10, 8, 8, 3), np.uint8)}
    chosen = load(without(D4RL, "observations") | parts | camera, keys=["b", "a"])
    assert (chosen.observations == data.observations[:, ::-1]).all()


@pytest.mark.parametrize("shape, dtype", [((10,), np.int32), ((10, 1), np.uint8), ((10, 1), np.float64)])
def test_discrete(load, shape, dtype):
    actions = (np.arange(10) % 3).reshape(shape).astype(dtype)
    data = load(D4RL | {"observations": np.arange(10).reshape(shape), "actions": actions})
    assert data.action_space == spaces.Discrete(3) and data.actions.tolist() == [0, 1, 2, 0, 1, 0, 2]
    assert data.layout.categories == (10,) and data.next_observations.ravel().tolist() == [1, 2, 2, 4, 5, 6, 9]
    assert load(D4RL | {"actions": actions}, discrete=False).action_space == spaces.Box(0, 2)
    assert load(D4RL | {"actions": actions}, action_space=spaces.Discrete(5)).action_space.n == 5


def test_bounds_constants_and_scales(load):
    scaled = OBSERVATIONS * [1e6, 0] + [0, 1e-6]
    data = load(D4RL | {"observations": scaled, "actions": np.resize([-20.0, 35.0], 10)})
    assert data.action_space == spaces.Box(-20, 35) and (data.observations[:3] == np.float32(scaled[:3])).all()


def test_what_a_file_declares(tmp_path):
    facts = {"metadata/env_name": "Gone-v0", "metadata/ref_min_score": -1.0, "metadata/ref_max_score": 9.0}
    arrays = D4RL | facts | {"actions": np.arange(10.0) % 2, "discrete_action": False, "version": "1.0"}
    data = rlf.load(write(tmp_path / "log.h5", arrays))
    assert (data.env_id, data.reference_scores, data.discrete) == ("Gone-v0", (-1, 9), False)
    with pytest.warns(DataWarning, match="d3rlpy 0.x"):
        assert rlf.load(write(tmp_path / "old.h5", without(arrays, "version")), discrete=True).discrete


def test_d3rlpy_2(tmp_path):
    arrays = {"num_episodes": 5, "version": "2.1"}
    for k in range(5):
        arrays |= {
            f"{name}_{k}": values[k == EPISODES].reshape((k == EPISODES).sum(), -1) for name, values in STEPS.items()
        }
        arrays[f"terminated_{k}"] = k in (0, 2)
    check(rlf.load(write(tmp_path / "log.h5", arrays)))


def test_final_observations_as_imitation_stores_them(load):
    data = load({"obs": [[0.0], [1], [2], [10], [11]], "acts": [0, 1, 1], "indices": [2], "terminal": [True, False]})
    assert np.c_[data.observations, data.next_observations].tolist() == [[0, 1], [1, 2], [10, 11]]
    assert data.terminated.tolist() == [0, 1, 0] and data.truncated.tolist() == [0, 0, 1]


def test_unmarked_time_limits(load):
    with pytest.raises(DataError, match="nothing marks the ends"):
        load(STEPS)
    with pytest.warns(DataWarning, match="read as one"):
        load(STEPS | {"terminals": np.zeros(10)})
    check(load(without(D4RL, "timeouts") | {"timeouts": np.arange(10) == 7}, episode_length=3))
    dones = np.arange(10) % 3 == 2
    with pytest.warns(DataWarning, match="time limit in 3 episodes.*terminated='dones'"):
        assert load(STEPS | {"dones": dones}).truncated.sum() == 3
    assert load(STEPS | {"dones": dones}, terminated="dones").terminated.sum() == 3
    assert not load(STEPS | {"dones": dones}, truncated="dones").terminated.any()


def spoilt(name, row, value):
    values = np.array(D4RL[name], float)
    values[row] = value
    return {name: values}


@pytest.mark.parametrize(
    "changes, message",
    [
        (spoilt("actions", 9, np.nan), "actions is nan in row 9"),
        ({"actions": np.zeros((10, 3, 2))}, r"actions has shape .*3, 2\)"),
        ({"observations": OBSERVATIONS * 1j}, "not complex"),
        (spoilt("observations", 8, 1e300), "observations is inf in row 8"),
        (spoilt("actions", 8, np.inf), "actions is inf in row 8"),
        (spoilt("rewards", 8, -np.inf), "rewards is -inf in row 8"),
        (spoilt("terminals", 8, np.nan), "terminals is nan in row 8"),
        ({"rewards": np.zeros(9)}, "rewards has 9 rows, but observations has 10; row 9"),
        ({"actions": np.zeros((9, 2))}, "actions has 9 rows"),
        ({"episode_terminals": ENDS[:9]}, "episode_terminals has 9 rows"),
        ({"next_observations": np.zeros((9, 2))}, "next_observations has 9 rows"),
        ({"next_observations": np.zeros((10, 3))}, r"next_observations.* shape \(10, 3\)"),
        ({"episode_ends": [3, 30]}, "episode_ends has 30 at position 1"),
        ({"episode": EPISODES % 2, "step": np.arange(10) % 3}, "a step that this episode already has"),
        ({"obs": OBSERVATIONS}, "could each be the observations"),
        ({name: values[:0] for name, values in D4RL.items()}, "no rows"),
        ({"observations": np.zeros((10, 84, 84), np.uint8)}, "image.*may be numbers, vectors"),
    ],
)
def test_faults_are_located(load, changes, message):
    with pytest.raises(DataError, match=message):
        load(D4RL | changes)


@pytest.mark.parametrize("name", ["log.hdf5", "log.npz"])
@pytest.mark.parametrize("share", [0, 0.5, 0.95])
def test_cut_off_file(tmp_path, name, share):
    path = write(tmp_path / name, D4RL)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(DataError, match=f"{name}.*cut off"):
        rlf.load(path)


class Tripwire:
    def __reduce__(self):
        return pytest.fail, ("a file was unpickled",)


def test_pickles_are_refused(tmp_path):
    objects = np.array([Tripwire()] * 10)
    (tmp_path / "log.pkl").write_bytes(pickle.dumps(Tripwire()))
    for path in [tmp_path / "log.pkl", *(write(tmp_path / f"{name}.npz", D4RL | {name: objects}) for name in D4RL)]:
        with pytest.raises(DataError, match=f"{path.name}.*pickles are never loaded.*Supported are"):
            rlf.load(path)
    check(rlf.load(write(tmp_path / "infos.npz", D4RL | {"infos": objects})))


def test_wrong_sources_and_options(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (tmp_path / "log.json").write_text("{}")
    for source, options, error, message in [
        (tmp_path / "absent.h5", {}, FileNotFoundError, "no file"),
        ("D4RL/door/absent-v2", {}, FileNotFoundError, "minari download D4RL/door/absent-v2"),
        (tmp_path, {}, DataError, "not a Minari dataset; it holds 'log.json'"),
        (tmp_path / "log.json", {}, DataError, "Supported are"),
        (OBSERVATIONS, {}, TypeError, "cannot load a ndarray"),
        (D4RL, {"categorical": "x"}, DataError, "'categorical' cannot be used"),
        (D4RL, {"decimal": ","}, DataError, "'decimal' cannot be used with arrays"),
        (D4RL, {"discrete": True}, DataError, "one number per row"),
    ]:
        with pytest.raises(error, match=message):
            rlf.load(source, **options)


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_loading_holds_no_spare_copy_of_the_observations(tmp_path):
    rows, load = 100_000, rlf.load
    observations = np.random.default_rng(0).random((rows, 64))
    arrays = {"observations": observations, "actions": np.zeros(rows, int), "timeouts": np.arange(rows) % 100 == 99}
    path, loaded = write(tmp_path / "log.h5", arrays), []
    assert peak_bytes(lambda: loaded.append(load(path))) < 2.75 * rows * 64 * 4  # the result alone needs 2
    kept = np.flatnonzero(~arrays["timeouts"])
    assert (loaded[0].observations == np.float32(observations[kept])).all()
    assert (loaded[0].next_observations == np.float32(observations[kept + 1])).all()


@pytest.mark.parametrize("seed", range(20))
def test_random_logs_against_a_loop(seed):
    rng = np.random.default_rng(seed)
    observations, (terminals, timeouts) = np.float32(rng.random((40, 2))), rng.random((2, 40)) < 0.2
    expected = [
        [*observations[i], *observations[i + (not terminals[i])], terminals[i], i]
        for i in range(40)
        if terminals[i] or (i < 39 and not timeouts[i])
    ]
    data = rlf.load({"obs": observations, "acts": np.arange(40), "terminals": terminals, "timeouts": timeouts})
    assert np.c_[data.observations, data.next_observations, data.terminated, data.actions].tolist() == expected


@pytest.mark.filterwarnings("ignore:dropped")
def test_a_masked_cell_is_not_observed():
    masked, line = np.ma.masked_equal([1, -999, 2, -999], -999), np.arange(6.0)[:, None]
    steps = {"observations": line[:4], "actions": [0, 1, 0, 1], "next_observations": line[1:5]}
    with_last_observations = {"observations": line, "actions": [0, 1, 0, 1], "episode_ends": [2, 4]}
    for data in (
        rlf.Transitions(**steps, rewards=masked),
        rlf.load(steps | {"rewards": masked}),
        rlf.load(with_last_observations | {"rewards": masked}),
    ):
        np.testing.assert_array_equal(data.rewards, [1, np.nan, 2, np.nan])
    assert np.isnan(rlf.load(steps | {"observations": masked[:, None]}).observations[1::2]).all()
    for field in ("actions", "episode"):
        for read in (rlf.load, lambda fields: rlf.Transitions(**fields)):
            with pytest.raises(DataError, match="nan in row 1"):
                read(steps | {field: masked})
