"""Logs as tables: roles, order, categories and ids."""

import numpy as np
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.data.errors import DataError, DataWarning
from rlf_nb.data.spreadsheets import write_table

pytestmark = [
    pytest.mark.filterwarnings("error::rlf_nb.data.errors.DataWarning"),
    pytest.mark.filterwarnings("ignore:dropped"),
]

LOG = pd.DataFrame(
    {
        "episode": [3, 3, 3, 5, 5, 5],
        "step": [0, 1, 2, 0, 1, 2],
        "order_id": ["001", "002", "003", "004", "005", "006"],
        "stock": [0.5, 1.5, 2.5, 10.5, 11.5, 12.5],
        "weather": ["sun", "rain", "sun", "None", "rain", "snow"],
        "action": ["buy", "=wait", "buy", "buy", "=wait", "buy"],
        "reward": [1.0, np.nan, -3.25, np.nan, 5.0, np.nan],
        "terminated": [False, False, True, False, False, False],
    }
)
KEPT = LOG.head(5)
NEXT = KEPT.assign(next_stock=[1.5, 2.5, np.nan, 11.5, 12.5], next_weather=["rain", "sun", None, "rain", "snow"])
FINAL = LOG.assign(action=[*KEPT.action, None])


@pytest.fixture(params=["frame", "csv", "german csv", "parquet", "xlsx"])
def load(request, tmp_path):
    def load(frame, **options):
        path = tmp_path / f"log.{request.param.split()[-1]}"
        if request.param == "german csv":
            text = frame.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n\r\n")
            path.write_bytes(f"\ufeffShop log, 2024\r\n{text}".replace(";", " ; ").encode())
        elif request.param == "csv":
            frame.to_csv(path, index=False)
        elif request.param == "parquet":
            frame.to_parquet(path)
        elif request.param == "xlsx":
            write_table(frame, path, overwrite=True)
        return rlf.load(frame if request.param == "frame" else path, **options)

    return load


def check(data):
    data = data.take(np.argsort(data.observations[:, 0]))
    assert data.observations.tolist() == [[0.5, 3], [1.5, 1], [2.5, 3], [10.5, 0], [11.5, 1]]
    assert data.next_observations.tolist() == [[1.5, 1], [2.5, 3], [2.5, 3], [11.5, 1], [12.5, 2]]
    assert data.layout.categories == (0, 4) and data.layout.name_actions(data.actions).tolist() == KEPT.action.tolist()
    assert data.terminated.tolist() == (~data.has_next).tolist() == [0, 0, 1, 0, 0]
    assert data.continues.tolist() == [1, 1, 0, 1, 0] and data.ids["order_id"].tolist() == KEPT.order_id.tolist()
    np.testing.assert_array_equal(data.rewards, KEPT.reward)
    return data


FORMS = {
    "clean": LOG,
    "shuffled": LOG.iloc[[4, 2, 0, 5, 1, 3]],
    "interleaved, no step": LOG.iloc[[0, 3, 1, 4, 2, 5]].drop(columns="step"),
    "no episode": LOG.drop(columns="episode"),
    "named episodes": LOG.assign(episode=list("bbbaaa")),
    "episodes that look alike": LOG.assign(
        episode=["A Lee", "A\u00a0Lee", "A  Lee", "Zo\u00eb", "Zoe\u0308", "Zo\u00eb"]
    ),
    "dates": LOG.assign(step=[f"2024-01-{day:02}" for day in (1, 9, 30, 2, 3, 7)]).iloc[::-1],
    "day first": LOG.assign(step=["9.1.2024", "30.1.2024", "1.2.2024", "2.3.2024", "1.4.2024", "7.4.2024"]).iloc[::-1],
    "month first": LOG.assign(step=["1/9/2024", "1/30/2024", "2/1/2024", "3/2/2024", "4/1/2024", "4/7/2024"])[::-1],
    "month names": LOG.assign(step=[f"1 {month} 2024" for month in ("Jan", "Feb", "Apr", "May", "Jun", "Jul")])[::-1],
    "short years": LOG.assign(step=["30.12.23", "01.02.24", "02.02.24"] * 2)[::-1],
    "afternoons": LOG.assign(step=[f"1/13/2024 {time}" for time in ("8:00 AM", "12:30 PM", "1:00 PM")] * 2)[::-1],
    "dates as numbers": LOG.assign(step=[20240130, 20240131, 20240201, 20240301, 20240302, 20240303])[::-1],
    "a column of dates": LOG.drop(columns="step").assign(seen=pd.to_datetime(["2024-01-01", "2024-01-05", None] * 2)),
    "remarks": LOG.assign(Remarks=["", "odd", "", "", "", ""]),
    "other names": LOG.rename(
        columns={"episode": "Episode ID", "reward": "Reward (EUR)", "terminated": "DONE", "step": "t"}
    ),
    "flags as floats": LOG.assign(terminated=LOG.terminated * 1.0, truncated=[0.0, 0, 1, 0, 0, 1]),
    "last two rows": LOG.assign(terminated=[0, 1, 1, 0, 0, 0]),
    "other case in cells": LOG.assign(weather=["sun", "rain", " SUN", "None", "Rain", "snow"]),
    "full-width letters": LOG.assign(weather=["sun", "rain", "ｓｕｎ", "None", "rain", "snow"]),
    "next observations": NEXT,
    "next observations, shuffled": NEXT.iloc[[4, 2, 0, 1, 3]],
    "final observation": FINAL,
    "final observation, flags only": FINAL.assign(truncated=[0, 0, 0, 0, 1, 0]).drop(columns=["episode", "step"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(load, form):
    check(load(FORMS[form]))


def test_the_users_own_names(load):
    names = {"episode": "shop", "step": "day", "action": "decision", "reward": "profit", "terminated": "closed"}
    frame = LOG.rename(columns=names).assign(clerk=list("abcdef"))
    with pytest.raises(DataError, match="no column of actions among 'shop', 'day'"):
        load(frame)
    roles = dict(episode="Shop", step="day", actions="decision", rewards="profit", terminated="closed")
    for choice in ({"ids": "clerk"}, {"observations": ["stock", "wea*"]}):
        data = check(load(frame, **roles, **choice))
        assert data.ids["shop"].tolist() == data.episode.tolist() == [3, 3, 3, 5, 5]
        assert data.ids["clerk"].tolist() == list("abcde") and data.action_names == ("decision",)


def test_a_models_input_can_be_the_users_table(load):
    data = load(LOG)
    assert (data.layout.flatten(KEPT.iloc[:, ::-1])[0] == data.observations).all()
    assert data.layout.flatten({"weather": "Snow", "stock": 4})[0].tolist() == [[4, 2]]
    other = load(LOG.head(3)[LOG.columns[::-1]]).conform(data.layout)
    assert other.fingerprint() == data.take([0, 1, 2]).fingerprint()


def test_numbered_columns(load):
    columns = {f"obs_{index}": np.arange(3) + index + 0.5 for index in (10, 2, 1)}
    frame = pd.DataFrame(columns | {"action_1": 0.5, "action_0": [-2, 2, 0], "action_prob": 0.1, "episode": 0})
    with pytest.warns(DataWarning, match="'action_cost' will be kept as ids"):
        data = load(frame.assign(action_cost=2))
    assert data.propensities.tolist() == [0.1, 0.1] and list(data.ids) == ["action_prob", "action_cost"]
    assert data.observations[0].tolist() == [1.5, 2.5, 10.5] and data.actions.tolist() == [[-2, 0.5], [2, 0.5]]


def test_numbers_as_categories(load):
    frame = pd.DataFrame({"episode": 0, "state": [4, 9, 2], "action": [0, 2, 1]})
    assert load(frame).layout.categories == (10,) and load(frame, categorical=[]).layout.categories == (0,)
    assert load(frame).choices.tolist() == [0, 2] and not load(frame, discrete=False).discrete
    data = load(frame.assign(level=[1, 2, 3], open=[True, False, True]), categorical="state")
    assert data.observations.tolist() == [[4, 1, 1], [9, 2, 0]] and data.layout.categories == (3, 0, 0)
    assert data.layout.flatten({"state": 9.0, "level": 2, "open": False})[0].tolist() == [[9, 2, 0]]


@pytest.mark.parametrize("suffix", [None, "csv", "parquet"])
def test_vectors_in_cells(tmp_path, suffix):
    frame = pd.DataFrame({"episode": 0, "observation": list(np.eye(3) / 2), "action": [[0.5, 1], [1.5, 2], [2.5, 3]]})
    if suffix:
        getattr(frame, f"to_{suffix}")(tmp_path / f"log.{suffix}")
    data = rlf.load(tmp_path / f"log.{suffix}" if suffix else frame)
    assert (data.next_observations == np.eye(3)[1:] / 2).all() and data.actions.tolist() == [[0.5, 1], [1.5, 2]]


def test_pandas_own_types():
    before = LOG.copy()
    check(rlf.load(LOG.set_index(["episode", "step"])))
    check(rlf.load(LOG.convert_dtypes()))
    check(rlf.load(LOG.convert_dtypes(dtype_backend="pyarrow")))
    check(rlf.load(LOG.astype({"weather": "category", "action": "category", "stock": object})))
    check(
        rlf.load(LOG.assign(when=pd.date_range("2024-01-01", periods=6)).drop(columns="step").iloc[::-1], step="when")
    )
    pd.testing.assert_frame_equal(LOG, before)


def test_a_missing_step_is_not_bridged(load):
    frame = pd.DataFrame({"episode": 0, "step": [0, 10, 20, 40, 50], "x": [0.5, 1.5, 2.5, 4.5, 5.5], "action": 0})
    data = load(frame)
    assert data.step.tolist() == [0, 10, 40] and (data.next_observations == data.observations + 1).all()


def test_categories_that_look_alike(load):
    assert load(LOG.assign(weather=["n\u00e9v\u00e9", "ne\u0301ve\u0301", "sun"] * 2)).layout.categories == (0, 2)
    with pytest.warns(DataWarning, match="'sun.' both with and without the last mark") as caught:
        assert load(LOG.assign(weather=["sun", "sun.", "rain"] * 2)).layout.categories == (0, 3)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("twin", ["ab", "aB."])
def test_episode_names_that_nearly_match_stay_apart(load, twin):
    with pytest.warns(DataWarning, match=f"column 'episode' has 'aB', '{twin}', which count as separate episodes"):
        assert check(load(LOG.assign(episode=["aB"] * 3 + [twin] * 3))).episode.tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    "name, times",
    [
        ("seen", pd.date_range("2024-01-30", periods=6)),
        ("seen", [f"{day}/01/2024" for day in range(10, 16)]),
        ("timestamp", 1_700_000_000 + np.arange(6)),
    ],
)
def test_newest_first_is_turned_round(load, name, times):
    frame = LOG.drop(columns="step").assign(**{name: times})[::-1]
    with pytest.warns(DataWarning, match=f"put in order of '{name}'"):
        check(load(frame))
    check(load(frame, step=name))


def test_two_terminal_rows_shuffled(load):
    frame = NEXT.assign(terminated=[0, 1, 1, 0, 0], episode_terminals=[0, 0, 1, 0, 1])
    check(load(frame.iloc[[2, 4, 1, 0, 3]]))


def test_digits_that_float32_would_lose(load):
    data = load(LOG.assign(stamp=1_700_000_000 + np.arange(6)))
    assert (data.observations[:, 2] == 1_700_000_000 + np.arange(5)).all()


def test_empty_cells_are_missing_values(load):
    data = load(LOG.assign(stock=[0.5, np.nan, 1, 1, 1, 1], weather=[None, "sun", "a", "b", "c", "d"]))
    assert np.argwhere(np.isnan(data.observations)).tolist() == [[0, 1], [1, 0]] and data.continues[:2].all()
    assert load(pd.DataFrame({"episode": 0, "state": [4, None, 2], "action": 0})).layout.categories == (5,)


def test_rows_logged_twice(load):
    with pytest.warns(DataWarning, match="2 rows repeat"):
        check(load(LOG.iloc[[0, 1, 1, 2, 2, 3, 4, 5]]))
    assert load(NEXT.iloc[[2, 2, 0]]).terminated.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    "frame, message",
    [
        (LOG.assign(stock=["0.5", "1.5", "2.5", "1O.5", "1.5", "1.5"]), "column 'stock': '1O.5' is not a number"),
        (LOG.assign(stock=[0.5, np.inf, 1, 1, 1, 1]), "column 'stock': 'inf' is not a"),
        (LOG.assign(action=["buy", None, "a", "b", "c", "d"]), "column 'action': .* is where an action is needed"),
        (FINAL.assign(reward=1.0), "a reward on a row with no action"),
        (LOG.assign(episode=[3, None, 3, 5, 5, 5]), "which episode"),
        (LOG.assign(step=[0, 1, 1, 0, 1, 2]), "a step that this episode already has"),
        (LOG.assign(step=["1/2/2024", "2/1/2024", "3/3/2024"] * 2), "'1/2/2024' could have the day or the month first"),
        (LOG.assign(step=["2024-01-01", "soon", "2024-01-03"] * 2), "'soon' is neither a number nor a date"),
        (LOG.assign(step=["22:00", "23:00", "01:00"] * 2), "'22:00' is neither a number nor a date"),
        (LOG.assign(step=[0, None, 2] * 2), "does not say which step"),
        (LOG.assign(terminated=[0, 0, 2, 0, 0, 0]), "'2' is not a flag"),
        (LOG.drop(columns=["episode", "step", "terminated"]), "which column is the `episode`"),
        (NEXT.drop(columns="next_weather"), "no next value of 'weather'"),
        (LOG.assign(action_2=0.5), "mix a category with other columns"),
        (LOG.head(0), "no rows"),
        (pd.DataFrame({"episode": 0, "mass": [f"{n} kg" for n in range(30)], "action": 0}), "'0 kg' .*remove units"),
    ],
)
def test_faults_are_located(load, frame, message):
    with pytest.raises(DataError, match=message):
        load(frame)


def test_an_error_names_the_line_in_the_file(tmp_path):
    (tmp_path / "log.csv").write_text("Title\n\nepisode,x,action\n0,1.5,0\n\n0,oops,1\n0,2.5,1\n")
    with pytest.raises(DataError, match="log.csv, line 6, column 'x': 'oops'"):
        rlf.load(tmp_path / "log.csv")
    with pytest.raises(DataError, match="named in both rewards and observations"):
        rlf.load(LOG, observations=["stock", "reward"], rewards="reward")


def test_starts_mark_episodes_as_they_do_in_arrays(load):
    walk = {"obs": np.arange(6) + 0.5, "action": [0, 1] * 3, "next_obs": np.arange(6) + 1.5}
    walk["episode_starts"] = [1, 0, 0, 1, 0, 0]
    for data in (load(pd.DataFrame(walk)), rlf.load(walk)):
        assert data.episode.tolist() == [0, 0, 0, 1, 1, 1] and data.truncated.tolist() == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("mark", ["N/A", "n/a", "Null", "<NA>", "-", "None"])
def test_a_last_row_may_say_that_it_has_no_action(load, mark):
    data = load(LOG.assign(action=["1", "2", "1", "2", "1", mark]))
    assert data.actions.tolist() == [1, 2, 1, 2, 1] and data.next_observations[-1, 0] == 12.5


def test_a_category_may_be_called_none(load):
    for actions, options in ((["Na", "none", "-"], {}), (["5", "none", "10"], {"categorical": "action"})):
        data = load(LOG.assign(action=[*actions, *actions[:2], "n/a"]), **options)
        assert data.layout.name_actions(data.actions).tolist() == [*actions, *actions[:2]]
        assert len(data.layout.action_labels) == 3


@pytest.mark.parametrize(
    ("suffix", "option"), [("csv", "sheet"), ("parquet", "sheet"), ("parquet", "encoding"), ("xlsx", "encoding")]
)
def test_an_option_that_does_not_apply_is_pointed_out(tmp_path, suffix, option):
    write_table(LOG, path := tmp_path / f"log.{suffix}")
    with pytest.warns(DataWarning, match=f"`{option}` is ignored"):
        check(rlf.load(path, **{option: "other"}))


@pytest.mark.parametrize("style", ["%d-%b-%y", "%b %d, %Y", "%A %d %B %Y", "%Y%m%d"])
def test_dates_under_any_name_order_the_rows_and_are_not_observed(tmp_path, style):
    days = pd.date_range("2026-03-29", periods=6)
    pd.DataFrame({"episode": 1, "when": days.strftime(style), "x": np.arange(6) / 2, "action": 0})[::-1].to_csv(
        tmp_path / "log.csv", index=False
    )
    with pytest.warns(DataWarning, match="put in order of 'when'"):
        data = rlf.load(tmp_path / "log.csv")
    assert data.observation_names == ("x",) and data.next_observations.ravel().tolist() == [0.5, 1, 1.5, 2, 2.5]


def test_a_text_file_from_numpy_is_split_at_spaces(tmp_path):
    np.savetxt(tmp_path / "log.txt", [[0.5, 1, 1.5], [1.5, 0, -2.5]], header="x action next_x")
    data = rlf.load(tmp_path / "log.txt")
    assert np.c_[data.observations, data.actions, data.next_observations].tolist() == [[0.5, 1, 1.5], [1.5, 0, -2.5]]


def test_a_study_describes_rows_in_the_logs_own_numbers():
    log = pd.DataFrame({"fever": [39.4, 38.1, np.nan], "action": [0.3, -0.7, 1.1], "next_fever": [38.1, 37.2, 36.9]})
    shown = rlf.Study(rlf.load(log)).describe([0, 1, 2])
    np.testing.assert_array_equal(shown[["fever", "action", "next fever"]], log)
