"""Known episodes, written in many orders, clocks, names and formats, give back exactly their own transitions."""

import h5py
import numpy as np
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.data.errors import DataError, DataWarning
from rlf_nb.data.spreadsheets import write_table

pytestmark = pytest.mark.filterwarnings("ignore::rlf_nb.data.errors.DataWarning")
MONDAY = pd.Timestamp("2026-01-05")


def truth(rng, episodes=12):
    """A row for each step. `x` is 100 times the episode plus the step, so it names the row and its true successor."""
    lengths = rng.integers(15, 45, episodes)
    episode, count = np.repeat(np.arange(episodes), lengths), np.concatenate([np.arange(size) for size in lengths])
    last = count == lengths[episode] - 1
    log = pd.DataFrame({"episode": episode, "count": count, "x": 100 * episode + count + 0.5})
    log["y"] = np.where(rng.random(len(log)) < 0.05, np.nan, rng.normal(size=len(log)).round(2))
    log["action"], log["reward"] = rng.choice([0.5, 1.0, 2.5], len(log)), log.x / 4
    return log.assign(terminated=last & (rng.random(episodes) < 0.5)[episode], last=last)


def jittered(count, rng):
    return count + rng.uniform(-0.15, 0.15, len(count))


CLOCKS = {  # the names that need no `step=`, and the values for each count
    "counts": (["step", "Timestep", "t", "day"], lambda count, rng: count + 1),
    "tens": (["step", "time_ms"], lambda count, rng: 10 * count),
    "seconds": (["time", "Time (s)", "step"], lambda count, rng: jittered(count, rng) / 20 + 1),
    "unix": (["timestamp", "ts"], lambda count, rng: (1.77e9 + 60 * jittered(count, rng)).astype(int)),
    "dates": (["date", "visit_date", "step"], lambda count, rng: (MONDAY + pd.to_timedelta(count, "D")).strftime("%F")),
    "day first": (["Date"], lambda count, rng: (MONDAY + pd.to_timedelta(count, "D")).strftime("%d.%m.%Y")),
    "working days": (["date", "step"], lambda count, rng: np.busday_offset("2026-01-07", count).astype(str)),
    "hours": (["datetime", "logged_at"], lambda count, rng: MONDAY + pd.to_timedelta(jittered(count, rng), "h")),
}
ORDERS = {
    "as logged": lambda log, rng: log,
    "newest first": lambda log, rng: log[::-1],
    "shuffled": lambda log, rng: log.iloc[rng.permutation(len(log))],
    "interleaved": lambda log, rng: log.sort_values("count", kind="stable"),
    "two exports": lambda log, rng: pd.concat([log[log["count"] >= 9][::-1], log[log["count"] < 9]]),
    "overlapping exports": lambda log, rng: pd.concat([log[log["count"] >= 7], log[log["count"] < 9]]),
}


def as_arrays(log):
    arrays = {name: log[name].to_numpy() for name in log if name not in ("x", "y")}
    arrays = {name: values.astype("S") if values.dtype.kind in "OM" else values for name, values in arrays.items()}
    return arrays | {"obs": log[["x", "y"]].to_numpy()}


def stored(log, form, folder, episode):
    path = folder / f"log.{form.split()[-1]}"
    if form == "frame":
        return log
    if form == "npz":
        np.savez(path, **as_arrays(log))
    elif form.endswith("hdf5"):
        parts = {f"data/demo_{k}/": part.drop(columns=episode) for k, part in log.groupby(episode)}
        with h5py.File(path, "w") as file:
            for prefix, part in parts.items() if form == "grouped hdf5" else [("", log)]:
                file.update({prefix + name: values for name, values in as_arrays(part).items()})
    elif form == "german csv":
        log.to_csv(path, sep=";", decimal=",", index=False)
    else:
        write_table(log, path)
    return path


@pytest.mark.parametrize("seed", range(150))
def test_exactly_the_true_transitions(tmp_path, seed):
    rng = np.random.default_rng(seed)
    log = truth(rng)
    names, clock = CLOCKS[rng.choice(list(CLOCKS))]
    name = str(rng.choice(names))
    form = rng.choice(["frame", "csv", "german csv", "parquet", "npz", "hdf5", "grouped hdf5"])
    log[name] = clock(log["count"].to_numpy(), rng)
    missing = (rng.random(len(log)) < rng.choice([0, 0.03, 0.1])) | (log.x.between(305, 311) & (rng.random() < 0.5))
    log = log[~missing]
    paired = log.x.add(1).isin(log.x)
    expected = log[paired | log.terminated]

    episode, flag = rng.choice(["episode", "Episode ID", "trajectory"]), rng.choice(["terminated", "done", "terminals"])
    written = ORDERS[rng.choice(list(ORDERS))](log, rng).drop(columns=["count", "last"])
    written = written.rename(columns={"episode": episode, "terminated": flag})
    options = {"step": name} if rng.random() < 0.3 else {}
    data = rlf.load(stored(written, form, tmp_path, episode), **options)

    assert (data.continues[:-1] == (np.diff(data.observations[:, 0]) == 1)).all()
    data = data.take(np.argsort(data.observations[:, 0]))
    np.testing.assert_array_equal(data.observations[:, :2].astype("f4"), expected[["x", "y"]].to_numpy("f4"))
    following = log.set_index("x", drop=False).loc[expected.x + ~expected.terminated, ["x", "y"]]
    np.testing.assert_array_equal(data.next_observations[:, :2].astype("f4"), following.to_numpy("f4"))
    assert (data.terminated == expected.terminated).all() and (data.has_next == ~expected.terminated).all()
    assert (data.actions == expected.action).all() and (data.rewards == expected.reward).all()
    assert (data.episode == expected.episode).all()


RNG = np.random.default_rng(0)
COUNT = np.tile(np.arange(30), 20)
EPISODE = np.repeat(np.arange(20), 30)
DAYS = MONDAY + pd.to_timedelta(COUNT, "D")
LOG = pd.DataFrame(
    {"episode": EPISODE, "x": COUNT + 0.5, "y": RNG.normal(size=600), "action": RNG.integers(3, size=600)}
)
LAST, GAPPED = COUNT == 29, (COUNT < 10) | (COUNT > 12)
SHUFFLE = RNG.permutation(600)


def steps(data):
    """The number of transitions with a successor, each of which must be a true one."""
    assert ((data.next_observations - data.observations)[data.has_next, 0] == 1).all()
    return data.has_next.sum()


def irregular(strides):
    return strides.reshape(20, 30).cumsum(axis=1).ravel()


HOURS = MONDAY + pd.to_timedelta(COUNT + 18, "h")
CALENDAR = {part: getattr(DAYS - pd.Timedelta(days=15), part) for part in ("day", "month", "year")}
WHOLE = {
    "visits": LOG.assign(date=MONDAY + pd.to_timedelta(irregular(RNG.integers(1, 30, 600)), "D"))[::-1],
    "visits as counts": LOG.assign(step=irregular(RNG.integers(1, 4, 600))),
    "arrivals": LOG.assign(time=irregular(RNG.exponential(size=600))).iloc[SHUFFLE],
    "months": LOG.assign(date=np.tile(pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%d/%m/%Y"), 20)),
    "weekends in counts": LOG.assign(day=COUNT + 2 * (COUNT // 5)),
    "three days a week": LOG.assign(date=np.busday_offset("2026-01-05", COUNT, weekmask="1010100")),
    "a change of the clocks": LOG.assign(
        date=np.tile(pd.bdate_range("2026-03-16", periods=30, tz="Europe/London"), 20)
    ),
    "two rates": LOG.assign(time=COUNT * np.where(EPISODE < 5, 10.0, 1.0)),
    "one late reading": LOG.assign(time=COUNT + 0.8 * (COUNT == 7)),
    "durations called time": LOG.assign(time=RNG.exponential(size=600)),
    "the time left": LOG.assign(time=30 - COUNT, truncated=LAST),
    "the time left, with flags alone": LOG.drop(columns="episode").assign(time=30 - COUNT, truncated=LAST),
    "hours past midnight": LOG.assign(hour=HOURS.hour),
    "hours past midnight, newest first": LOG.assign(hour=HOURS.hour)[::-1],
    "a date and a time": LOG.assign(date=HOURS.strftime("%F"), time=HOURS.strftime("%H:%M")).iloc[SHUFFLE],
    "a date and an hour": LOG.assign(date=HOURS.strftime("%F"), hour=HOURS.hour).iloc[SHUFFLE],
    "a time of day alone": LOG.assign(time=(MONDAY + pd.to_timedelta(COUNT, "min")).strftime("%H:%M"))[::-1],
    "durations as text": LOG.assign(elapsed=pd.to_timedelta(COUNT, "s").astype(str)).iloc[SHUFFLE],
    "an index of dates": LOG.set_index(DAYS).iloc[SHUFFLE],
    "hours since admission": LOG.assign(hours_since_admission=COUNT / 2)[::-1],
    "a coarse date": LOG.assign(date=HOURS.strftime("%F"))[::-1],
    "due dates": LOG.assign(due_date=MONDAY + pd.to_timedelta(RNG.integers(300, size=600), "D"), step=COUNT),
    "a date for each episode": LOG.assign(date=MONDAY + pd.to_timedelta(EPISODE, "D"), time=COUNT / 2)[::-1],
    "a few empty dates": LOG.assign(date=DAYS.where(COUNT != 4))[::-1],
    "a counter": LOG.assign(**{"Step No.": COUNT}).iloc[SHUFFLE],
    "turns": LOG.assign(turn=COUNT)[::-1],
    "months as text": LOG.assign(month=np.tile(pd.period_range("2020-01", periods=30, freq="M").astype(str), 20))[::-1],
    "names of months": LOG.assign(month=(DAYS + pd.Timedelta(days=10)).month_name()),
    "a year, a month and a day": LOG.assign(**CALENDAR).iloc[SHUFFLE],
    "an hour before its day": LOG.assign(hour=COUNT % 8, day=COUNT // 8).iloc[SHUFFLE],
    "exports that write dates differently": pd.concat(
        [LOG.assign(date=DAYS.strftime("%d/%m/%Y"))[COUNT >= 9], LOG.assign(date=DAYS.strftime("%F"))[COUNT < 9]]
    ),
    "a simulator that waits": LOG.assign(step=COUNT, timestamp=1.77e9 + COUNT + 60 * (COUNT > 14)),
    "steps alone, newest first": LOG.drop(columns="episode").assign(step=COUNT)[::-1],
    "seconds alone, newest first": LOG.drop(columns="episode").assign(time=COUNT / 20)[::-1],
    "flags and one clock, newest first": LOG.drop(columns="episode").assign(truncated=LAST, ts=np.arange(600))[::-1],
    "flags and one clock, shuffled": LOG.drop(columns="episode")
    .assign(truncated=LAST, ts=np.arange(600))
    .iloc[SHUFFLE],
}


@pytest.mark.parametrize("case", WHOLE)
def test_no_step_is_lost(case):
    assert steps(rlf.load(WHOLE[case])) == 580


@pytest.mark.parametrize(
    "log, count",
    [
        (LOG.assign(date=DAYS)[GAPPED].assign(step=lambda log: log.groupby("episode").cumcount()), 500),
        (LOG.assign(step=COUNT)[COUNT % 3 != 2], 200),
        (LOG.assign(**CALENDAR)[GAPPED][::-1], 500),
        (LOG.assign(hour=(COUNT + EPISODE) % 24)[GAPPED], 500),
        (LOG.assign(day=COUNT // 12, hour=COUNT % 12 * 2)[(COUNT < 5) | (COUNT > 7)][::-1], 500),
        (LOG.assign(step=(MONDAY + pd.to_timedelta(480 + 5 * COUNT, "min")).strftime("%H:%M"))[GAPPED][::-1], 500),
        (LOG.drop(columns="episode").assign(step=COUNT)[GAPPED][::-1], 500),
        (LOG.assign(time=COUNT + RNG.uniform(-0.45, 0.45, 600))[(COUNT < 5) | (COUNT > 24)], 160),
        (LOG.drop(columns="episode").assign(date=DAYS)[GAPPED][:27][::-1], 25),
    ],
)
def test_gaps(log, count):
    data = rlf.load(log)
    assert steps(data) == count and data.episode.max() in (0, 19)


@pytest.mark.parametrize("name", ["hour", "time"])
@pytest.mark.parametrize("length", [12, 24, 26, 96])
def test_a_daily_rhythm_is_not_sorted_by_the_hour(name, length):
    rng = np.random.default_rng(0)
    episode, count = np.divmod(np.arange(10 * length), length)
    hour = (count + 2 * episode) % 24
    log = pd.DataFrame({"episode": episode, name: hour, "price": (hour > 16) * 1.5, "sun": np.sin(hour * np.pi / 12)})
    charge = rng.normal(size=len(log)).cumsum() if name == "time" else log.sun / 2
    data = rlf.load(log.assign(charge=charge, action=count % 2, row_id=log.index))
    assert data.ids["row_id"].tolist() == log.index[count < length - 1].tolist()


def test_no_pair_goes_back_in_time():
    run = pd.DataFrame({"x": np.arange(60) + 0.5, "action": 0, "timestamp": 1.77e9 + np.arange(60)})
    assert steps(rlf.load(pd.concat([run[:40], run[30:]]), episode_length=70)) == 68


@pytest.mark.parametrize("times", [27, 28])
def test_a_gap_in_episodes_that_have_their_final_observations(times):
    seen = np.delete(np.arange(31), [10, 11, 12])
    episode = {"obs": seen + 0.5, "actions": np.zeros(27), "time": seen[:times] / 10}
    assert steps(rlf.load([episode] * 3)) == 3 * 26


def test_successors_that_were_shifted_across_a_gap():
    log = LOG.assign(date=DAYS)[GAPPED]
    assert steps(rlf.load(log.join(log.groupby("episode")[["x", "y"]].shift(-1).add_prefix("next_")))) == 500
    waited = LOG.assign(timestamp=1.77e9 + COUNT + 60 * (COUNT > 14), next_x=LOG.x + 1, next_y=np.roll(LOG.y, -1))
    assert steps(rlf.load(waited)) == 600


def test_only_some_groups_have_rewards_or_flags():
    bare = {"obs": np.arange(4) + 0.5, "actions": np.zeros(3)}
    data = rlf.load([bare, bare | {"rewards": np.ones(3), "terminated": [0, 0, 1]}, bare])
    assert np.flatnonzero(data.labelled).tolist() == [3, 4, 5] and np.flatnonzero(data.terminated).tolist() == [5]


def test_groups_at_several_depths():
    episodes = {f"run_{k // 5}/episode_{k % 5}": {"obs": OBS[k], "actions": np.zeros(30)} for k in range(20)}
    assert steps(rlf.load({"site": episodes})) == 580


def test_a_flag_for_the_time_limit_as_gym_named_it():
    data = rlf.load(LOG.assign(done=LAST, **{"TimeLimit.truncated": LAST & (EPISODE > 0)}))
    assert data.observation_names == ("x", "y") and data.terminated.sum() == 1


def test_rows_that_meet_by_chance_across_a_gap_do_not_continue():
    data = rlf.load({"obs": [0] * 5, "next_obs": [0] * 5, "acts": [0] * 5, "episode": [0] * 5, "step": [0, 1, 2, 6, 7]})
    assert data.continues.tolist() == [1, 1, 0, 1, 0] and not data.episode.any()


@pytest.mark.parametrize(
    "log, message, remedy",
    [
        (LOG.assign(step=COUNT, date=DAYS[::-1]), "'step' and 'date' disagree", {"step": "step"}),
        (LOG.assign(date=DAYS, time=np.where(EPISODE == 3, -COUNT, COUNT)), "'date' and 'time'", {"step": "date"}),
        (LOG.assign(t=COUNT, time=np.where(COUNT == 5, 3.5, COUNT)), "'t' and 'time' disagree", {"step": "t"}),
        (LOG.assign(date=DAYS.where(COUNT % 5 > 0)[SHUFFLE]), "not in order of 'date'", {"step": []}),
        (
            LOG.assign(episode=EPISODE % 10, ward=EPISODE // 10, date=DAYS),
            "already has",
            {"episode": ["episode", "ward"]},
        ),
        (
            LOG.rename(columns={"episode": "id"}).assign(step=COUNT).iloc[SHUFFLE],
            "name the `episode`",
            {"episode": "id"},
        ),
        (
            LOG.rename(columns={"episode": "id"}).assign(t=COUNT).sort_values("t"),
            "name the `episode`",
            {"episode": "id"},
        ),
        (LOG.drop(columns="episode"), "nothing marks the ends", {"episode_length": 30}),
        (LOG.assign(done=LAST, n=COUNT)[::-1], "first row of an episode", {"step": "n"}),
        (LOG.assign(truncated=LAST, n=COUNT)[::-1], "first row of an episode", {"step": "n"}),
        (LOG.assign(n=COUNT)[::-1], "the episodes count down", {"step": "n"}),
        (LOG.assign(episode=19 - EPISODE), "the episodes count down", {"step": []}),
        (LOG.drop(columns="episode").assign(done=LAST, n=LOG.index)[::-1], "first row ends an episode", {"step": "n"}),
        (LOG.assign(done=LAST, n=COUNT).iloc[SHUFFLE], "go on after the flag", {"step": "n"}),
        (LOG.assign(done=LAST, n=COUNT).sort_values("y"), "go on after the flag", {"step": "n"}),
        (LOG.assign(timestamp=5000 * LOG.index % 2**16), "'timestamp' starts again", {"step": []}),
        (LOG.assign(step=5000 * LOG.index % 2**16), "'step' starts again", {"step": []}),
        (LOG.assign(T=20 + np.sin(7 * COUNT)), "'T' is named like a step", {"step": []}),
        (LOG.assign(steps=SHUFFLE), "'steps' is named like a step", {"step": []}),
        (LOG.assign(z=np.nan), "'z' is empty in every row", {"observations": ["x", "y"]}),
    ],
)
def test_a_refusal_names_its_cause_and_its_advice_works(log, message, remedy):
    with pytest.raises(DataError, match=message):
        rlf.load(log)
    assert steps(rlf.load(log, **remedy)) == 580


def test_exports_of_alternate_rows_are_no_laps():
    log = LOG.assign(step=COUNT)
    assert steps(rlf.load(pd.concat([log[::2], log[1::2]]))) == 580


@pytest.mark.filterwarnings("error:no row seems")
def test_shuffled_rows_with_no_clock_are_pointed_out():
    log = LOG.drop(columns="episode").assign(done=LAST)
    assert steps(rlf.load(log)) == 580
    with pytest.warns(DataWarning, match="no row seems to follow"):
        rlf.load(log.iloc[SHUFFLE])


def test_episodes_are_not_counted_out_over_a_gap():
    log = LOG.drop(columns="episode").assign(timestamp=1.77e9 + LOG.index + 500 * EPISODE)
    assert steps(rlf.load(log, episode_length=30)) == 580
    with pytest.raises(DataError, match="missing after row 99.*`episode_length`"):
        rlf.load(log.drop(index=[100, 101]), episode_length=30)
    assert steps(rlf.load(log.assign(episode=EPISODE).drop(index=[100, 101]), episode_length=30)) == 577


PUSHED = LOG.assign(y=LOG.groupby("episode").action.cumsum() - LOG.action - COUNT + LOG.y / 3)  # actions move y


@pytest.mark.parametrize(
    "log", [PUSHED, PUSHED.assign(truncated=LAST), PUSHED.drop(columns="episode").assign(done=LAST)]
)
def test_actions_turn_round_a_log_with_no_clock(log):
    with pytest.warns(DataWarning, match="from last to first"):
        assert steps(rlf.load(log[::-1])) == 580


def test_actions_alone_neither_turn_a_log_nor_refuse_it():
    assert steps(rlf.load(PUSHED.assign(episode=19 - EPISODE))) == 580
    with pytest.warns(DataWarning, match="newest first.*a row late"):
        assert steps(rlf.load(PUSHED.assign(action=np.roll(LOG.action, 1)))) == 580


@pytest.mark.parametrize("share", [0.45, 0.35, 0.25])
@pytest.mark.parametrize("clock", ["counts", "tens", "seconds", "unix", "hours"])
def test_most_steps_are_missing(clock, share):
    rng = np.random.default_rng(0)
    log = truth(rng, episodes=40).drop(columns=["terminated", "last"])
    (name, *_), times = CLOCKS[clock]
    log[name] = times(log.pop("count").to_numpy(), rng)
    log = log[rng.random(len(log)) < share]
    assert steps(rlf.load(log)) == log.x.add(1).isin(log.x).sum()


def test_most_days_are_missing():
    log = LOG.assign(date=DAYS)[SHUFFLE < 220]
    with pytest.warns(DataWarning, match="'date' skips more days than it has"):
        rlf.load(log)
    assert steps(rlf.load(log.assign(step=log.x - 0.5))) == (log.x.diff() == 1).sum()


def test_resets_of_a_lone_column_are_named_and_cut_on_request():
    log = LOG.drop(columns="y").assign(episode=EPISODE // 10)
    with pytest.warns(DataWarning, match="'x' jumps 18 times, first after row 29.*resets=True"):
        assert len(rlf.load(log)) == 598
    assert steps(rlf.load(log, resets=True)) == 580


def test_unmarked_resets_start_new_episodes():
    log = LOG.drop(columns="episode").assign(y=EPISODE % 2 * 40 + COUNT / 10)
    with pytest.warns(DataWarning, match="cut 19 pairs at resets"):
        data = rlf.load(log)
    assert steps(data) == 580 and (data.episode == EPISODE[~LAST]).all()
    assert len(rlf.load(log.assign(episode=0), resets=False)) == 599


def test_a_successor_that_is_the_next_episodes_start():
    rolled = LOG.assign(next_x=np.roll(LOG.x, -1), next_y=np.roll(LOG.y, -1))[:-1]
    assert steps(rlf.load(rolled.assign(truncated=LAST[:-1]))) == steps(rlf.load(rolled.assign(done=LAST[:-1]))) == 580
    endless = np.arange(601.0)
    assert len(rlf.load({"obs": endless[:-1], "next_obs": endless[1:], "acts": COUNT, "timeouts": LAST})) == 600


def test_groups_that_hold_several_episodes():
    log = {"obs": LOG.x.to_numpy(), "acts": COUNT % 2, "terminated": LAST}
    assert rlf.load({"log": log | {"episode": EPISODE}}).episode.max() == 19
    linked = log | {"next_obs": log["obs"] + 1}
    assert rlf.load({"train": linked, "test": linked}).terminated.sum() == 40
    with pytest.raises(DataError, match="holds several episodes"):
        rlf.load(dict.fromkeys(["train", "test"], log | {"episode": EPISODE}))


@pytest.mark.parametrize("seed", range(5))
def test_real_jumps_survive(seed):
    rng, count = np.random.default_rng(seed), np.arange(2000)
    place, rare = rng.normal(size=(2000, 2)).cumsum(axis=0), rng.integers(3, size=2000)
    target = rng.uniform(-500, 500, (40, 3))[count // 50]
    wear = np.c_[count % 40, count % 40 * 2] + rng.normal(0, 0.1, (2000, 2))
    for observations, actions in [
        (np.c_[place, target], rare),
        (np.c_[place, place - target[:, :2]], rare),
        (wear[:, :1], rare),
        (np.c_[wear, target[np.maximum(count - 7, 0)]], rare),
        (wear, (count % 40 == 39).astype(int)),
        (wear, np.where(count % 40 == 39, 80, 0) + rng.uniform(0, 9, 2000)),
        (place + 50 * (rng.normal(size=(2000, 2)) * (rng.random((2000, 1)) < 0.15)).cumsum(axis=0), rare),
        (np.where(rng.random((2000, 1)) < 0.01, 999, place), rare),
    ]:
        assert len(rlf.load({"obs": observations, "acts": actions, "timeouts": count == 1999})) == 1999


@pytest.mark.parametrize("flag", ["done", "terminal", "terminals"])
@pytest.mark.parametrize("form", ["steps", "no episodes", "gaps", "successors", "shuffled successors", "shifted"])
def test_a_lone_flag_at_a_time_limit(flag, form):
    ends = np.where(EPISODE < 4, 20 + EPISODE, 29) == COUNT
    log = LOG.drop(columns="y").assign(**{flag: ends}, reward=ends * 1.0)[(EPISODE >= 4) | (COUNT <= 20 + EPISODE)]
    log = {
        "no episodes": log.drop(columns="episode"),
        "gaps": log.assign(step=log.x - 0.5)[(log.x - 0.5 != log.episode + 1) & ((log.x != 22.5) | (log.episode < 12))],
        "successors": log.assign(next_x=log.x + 1),
        "shuffled successors": log.assign(next_x=log.x + 1).sample(frac=1, random_state=0),
        "shifted": log.assign(next_x=log.groupby("episode").x.shift(-1)),
    }.get(form, log)
    data = rlf.load(log)
    assert steps(data) and data.terminated.sum() == 4 and data.rewards[data.truncated].sum() == 16
    assert rlf.load(log, terminated=flag).terminated.sum() == 20


@pytest.mark.parametrize("seed", range(10))
def test_episodes_that_share_the_longest_length_by_chance_terminate(seed):
    lengths = np.random.default_rng(seed).integers(5, 9, 100)
    count = np.concatenate([np.arange(size) for size in lengths])
    assert rlf.load({"obs": count * 1.0, "acts": count % 2, "dones": np.r_[count[1:] == 0, 1]}).terminated.sum() == 100


def test_newest_first_with_successors_and_no_episodes():
    data = rlf.load(LOG[["x", "action"]].assign(next_x=LOG.x + 1, done=LAST)[::-1])
    assert data.step.tolist() == COUNT[::-1].tolist() and data.truncated.sum() == 20 and not data.terminated.any()


def test_successors_that_pandas_shifted():
    data = rlf.load(LOG.join(LOG.groupby("episode")[["x", "y"]].shift(-1).add_prefix("next_")))
    assert steps(data) == len(data) == 580 and data.truncated.sum() == 20


@pytest.mark.parametrize("name", ["new_{}", "{}_new", "{}'", "{}_prime", "{}_tp1", "next{}", "{}_next", "{}(t+1)"])
@pytest.mark.parametrize("order", [np.arange(600), SHUFFLE])
def test_names_of_successors(name, order):
    later = LOG[["x", "y"]].shift(-1).rename(columns=name.format)
    data = rlf.load(LOG.join(later).iloc[order[~LAST[order]]])
    assert data.observation_names == ("x", "y") and steps(data) == 580


@pytest.mark.parametrize(
    "log, options",
    [
        (LOG.drop(columns="episode").assign(timestamp=DAYS), {"episode_length": 1}),
        (LOG.assign(episode=SHUFFLE), {}),
        ({"context": LOG[["x", "y"]].to_numpy(), "action": LOG.action.to_numpy()}, {"episode_length": 1}),
        (LOG.drop(columns="episode").assign(done=True, date=DAYS[::-1]), {}),
        ({"obs": LOG[["x", "y"]].to_numpy(), "acts": LOG.action.to_numpy()}, {"episode_length": 1}),
    ],
)
def test_one_step_decisions(log, options):
    data = rlf.load(log, **options)
    assert (data.observations[:, 0] == LOG.x).all() and data.terminated.all() and not data.has_next.any()
    assert len(set(data.episode)) == 600


OBS = np.stack([LOG.x, EPISODE], axis=1).reshape(20, 30, 2)
STACK = {"obs": OBS, "actions": LOG.action.to_numpy().reshape(20, 30), "rewards": OBS[..., 0]}


@pytest.mark.parametrize("time_first", [False, True])
@pytest.mark.parametrize(
    "changes, count",
    [
        ({"next_obs": OBS + [1, 0]}, 600),
        ({"obs": np.concatenate([OBS, OBS[:, -1:] + [1, 0]], axis=1)}, 600),
        ({"timeouts": LAST.reshape(20, 30)}, 580),
        ({"obs": OBS * (OBS[..., :1] < 20), "terminated": OBS[..., 0] == 19.5}, 380),
    ],
)
def test_an_axis_of_episodes(changes, count, time_first):
    data = rlf.load({name: np.swapaxes(values, 0, int(time_first)) for name, values in (STACK | changes).items()})
    assert steps(data) == count and (data.rewards == data.observations[:, 0]).all()
    assert (data.episode == data.observations[:, 1]).all()


def test_an_axis_that_nothing_explains():
    with pytest.raises(DataError, match=r"shape \(20, 30, 2\).*episode_length=30"):
        rlf.load(STACK)
    assert steps(rlf.load(STACK, episode_length=30)) == 580
    assert steps(rlf.load(STACK | {"episode_lengths": np.full(20, 11)})) == 200
    with pytest.raises(DataError, match=r"rewards has shape \(20,\)"):
        rlf.load(STACK | {"next_obs": OBS + [1, 0], "rewards": np.ones(20)})


@pytest.mark.parametrize("extra", [0, 1])
def test_a_list_of_episodes(extra):
    episodes = [{"obs": {"x": np.arange(size + extra) + 0.5}, "actions": np.zeros(size)} for size in range(3, 15)]
    assert np.bincount(rlf.load(episodes).episode).tolist() == list(range(2 + extra, 14 + extra))


@pytest.mark.parametrize("form", ["frame", "csv", "xlsx", "parquet", "npz", "hdf5", "grouped hdf5"])
@pytest.mark.parametrize("x, step", [(1.77e9 + COUNT + 1e6 * EPISODE, 1), (EPISODE * 3.7 + 9 + COUNT / 1e6, 1e-6)])
def test_small_steps_on_a_large_offset(tmp_path, form, x, step):
    log = LOG.assign(x=x, step=COUNT).iloc[SHUFFLE]
    data = rlf.load(stored(log, form, tmp_path, "episode"))
    np.testing.assert_allclose(data.next_observations[:, 0] - data.observations[:, 0], step, rtol=1e-4)
    if form == "frame":
        for name in ("saved.hdf5", "saved.parquet", "saved.csv", "saved.xlsx", "saved-v0"):
            rlf.save(data, tmp_path / name)
            assert rlf.load(tmp_path / name).fingerprint() == data.fingerprint()
        assert rlf.load(log.assign(x=log.y + 1000)).observations.dtype == np.float32


def test_propensities_and_masks_follow_their_rows():
    masks = {
        f"can_{word}": (LOG.action == code) | (COUNT % 2 == 1) for code, word in enumerate(["wait", "buy", "sell"])
    }
    log = LOG.assign(step=COUNT, action=np.array(["wait", "buy", "sell"])[LOG.action], propensity=LOG.x / 32)
    by_name = rlf.load(log.assign(**masks).iloc[SHUFFLE], allowed="can_*")
    mask = pd.DataFrame(masks)[["can_buy", "can_sell", "can_wait"]].to_numpy()
    by_value = rlf.load(log.drop(columns="propensity")[::-1], allowed=mask[::-1], propensities=log.propensity[::-1])
    for data in (by_name, by_value):
        rows = 30 * data.episode + data.step
        assert data.observation_names == ("x", "y") and (data.propensities == data.observations[:, 0] / 32).all()
        assert (data.allowed == mask[rows]).all() and (data.next_allowed == mask[rows + 1]).all()
