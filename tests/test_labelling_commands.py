"""The spreadsheet round trip, as typed at the command line."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import minari
import numpy as np
import openpyxl
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.cli.main import main
from rlf_nb.study.store import MAX_LABELS

FIXTURES = Path(__file__).parent / "fixtures"
START = "ask a.rlf --data log.csv --observations level,<script> --actions valve --ids tank"


def tank_log(episodes=12):
    rng = np.random.default_rng(0)
    rows = [
        (
            episode,
            step,
            f"=T{episode}",
            round(rng.uniform(0, 9), 3),
            rng.choice(["=1+1", "dry"]),
            rng.choice(["on", "off"]),
        )
        for episode in range(episodes)
        for step in range(11)
    ]
    return pd.DataFrame(rows, columns=["episode", "step", "tank", "level", "<script>", "valve"])


def fill(name, out=None):
    """Fill in a sheet with a reward that gives away which transition it was meant for."""
    sheet = pd.read_excel(name, engine="openpyxl") if name.endswith("xlsx") else pd.read_csv(name)
    sheet = sheet.assign(reward=sheet.level).sort_values("level")
    sheet.to_csv(out or name, index=False)
    return sheet


def assert_labels_are_in_place(count, path="a.rlf"):
    study = rlf.Study.open(path)
    assert len(study.labels) == count
    assert study.describe(study.labels).level.tolist() == pytest.approx(list(study.labels.values()))


@pytest.fixture
def run(tmp_path, tmp_path_factory, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.mktemp("matplotlib")))  # or its cache lands in HOME
    tank_log().to_csv("log.csv", index=False)

    def run(command, fails=False):
        status = main(shlex.split(command))
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        errors = [line for line in err.splitlines() if not line.startswith("warning: ")]
        assert len(errors) == fails and "RLF_TRACEBACK" not in err, err
        return errors[0] if fails else out

    return run


pytestmark = pytest.mark.filterwarnings("ignore::rlf_nb.data.errors.DataWarning")


def test_round_trip(run):
    assert "120 transitions in 12 episodes" in run(f"{START} -n 6")
    assert "a-2.xlsx" in run("ask a.rlf -n 5")
    first, second = fill("a-1.xlsx", "one.csv"), fill("a-2.xlsx", "two.csv")
    assert not set(first["query"]) & set(second["query"])
    assert (first.tank == "=T" + first.episode.astype(str)).all()
    assert "pending in a-2.xlsx: 5" in run("status a.rlf")

    assert "11 labels in all, 0 pending" in run("tell a.rlf one.csv two.csv")
    assert_labels_are_in_place(11)
    before = Path("a.rlf").read_bytes()
    assert "0 new labels, 6 already stored" in run("tell a.rlf one.csv")
    first.assign(reward=first.reward + 1).to_csv("changed.csv", index=False)
    assert "line 2" in run("tell a.rlf changed.csv", fails=True) and Path("a.rlf").read_bytes() == before

    assert "6 overwritten" in run("tell a.rlf changed.csv --overwrite")
    run("status a.rlf --history events.csv")
    told = pd.read_csv("events.csv").query("event == 'tell'").set_index("query").loc[first["query"].iloc[0]]
    assert told.label.tolist() == pytest.approx([first.reward.iloc[0], first.reward.iloc[0] + 1])
    assert told.source.tolist() == ["one.csv", "changed.csv"]


def test_the_report_names_a_slip_by_its_query(run):
    run(f"{START} -n 20 --strategy uniform --out one.csv")
    assert "no labels yet" in run("report a.rlf")
    slip = (sheet := fill("one.csv")).iloc[10]
    sheet.assign(reward=sheet.reward.replace(slip.reward, 100 * slip.reward)).to_csv("one.csv", index=False)
    run("tell a.rlf one.csv")
    said = run("report a.rlf --out report.html")
    assert "one.csv, line 12: " in said
    assert f"{slip['query']} (episode {slip.episode}, step {slip.step}, tank " in said and "decimal mark" in said
    assert slip["query"] in Path("report.html").read_text(encoding="utf-8")
    assert "already exists" in run("report a.rlf --out report.html", fails=True)


@pytest.mark.filterwarnings("error")
def test_remarks_on_the_log_are_made_once(run):
    with pytest.warns(UserWarning, match="dropped 12"):
        rlf.Study.open("a.rlf", "log.csv", {"actions": "valve"})
    rlf.Study.open("a.rlf")
    tank_log(13).to_csv("log.csv", index=False)
    with pytest.warns(UserWarning, match="dropped 13"):
        rlf.Study.open("a.rlf", extend=True)


def test_the_logs_text_stays_text(run):
    run(f"{START} -n 12 --strategy uniform")
    run("ask a.rlf --again --out again.csv")
    cells = {cell.value: cell.data_type for line in openpyxl.load_workbook("a-1.xlsx").active for cell in line}
    assert cells["=1+1"] == cells["<script>"] == "s" and "f" not in cells.values()
    again = pd.read_csv("again.csv", dtype=str, keep_default_na=False)
    assert set(again["<script>"]) == {"'=1+1", "dry"} and not again.map(lambda cell: cell[:1] == "=").any(axis=None)
    assert again["query"].tolist() == pd.read_excel("a-1.xlsx", engine="openpyxl")["query"].tolist()


def test_rows_that_are_out_or_skipped_are_not_asked_until_released(run):
    run(f"{START} -n 110 --strategy uniform --out big.csv")
    run("ask a.rlf -n 10 --out small.csv")
    small = pd.read_csv("small.csv")["query"].tolist()
    assert "No row is left" in run("ask a.rlf", fails=True)
    assert "Skipped 2 rows" in run(f"skip a.rlf {small[0]} {small[1].upper()}")
    assert "Released 8 rows" in run("release a.rlf small.csv")
    run("ask a.rlf --out rest.csv")
    assert set(pd.read_csv("rest.csv")["query"]) == set(small[2:])
    assert "0 pending, 0 skipped" in run("release a.rlf --pending --skipped")
    fill("small.csv")
    run("tell a.rlf small.csv")  # a sheet that turns up after all
    assert "--overwrite" in run(f"skip a.rlf {small[0]}", fails=True)
    assert_labels_are_in_place(10)


def test_a_sheet_written_again_answers_to_either_name(run):
    run(f"{START} -n 4 --strategy uniform")
    run("ask a.rlf -n 2")
    run("ask a.rlf --again")
    assert "pending in a-3.xlsx: 6" in run("status a.rlf")
    assert "Skipped 2 rows" in run("skip a.rlf a-2.xlsx")
    assert "Released 4 rows" in run("release a.rlf a-3.xlsx")
    run("ask a.rlf -n 118")
    assert "(a-4.xlsx)" in run("release a.rlf a-1.xlsx", fails=True)


def test_a_sheet_shows_columns_under_the_logs_own_names(run):
    log = tank_log().rename(columns={"step": "minute", "level": "level, m"})
    log.assign(minute=5 * log.minute).to_csv("log.csv", index=False)
    run(r"ask a.rlf --data log.csv --observations 'level\, m' --actions valve --step minute -o one.csv")
    sheet = pd.read_csv("one.csv")
    assert {"episode", "minute", "level, m"} <= set(sheet) and (sheet.minute == sheet.step).all()
    sheet.assign(reward=1).to_csv("one.csv", index=False)
    assert "20 new labels" in run("tell a.rlf one.csv")


def test_a_sheet_that_was_out_while_the_log_grew(run):
    run(f"{START} -n 8 --strategy uniform --out out.csv")
    longer = tank_log(20).sort_values(["episode", "step"], ascending=[False, True])
    longer.loc[longer.episode == 19, "<script>"] = "a new category"
    longer.to_csv("log.csv", index=False)
    assert "rlf extend" in run("ask a.rlf", fails=True)
    assert "from 120 to 200 transitions" in run("extend a.rlf")
    fill("out.csv")
    run("tell a.rlf out.csv")
    assert_labels_are_in_place(8)
    longer.assign(level=longer.level + 1).to_csv("other.csv", index=False)
    assert "lacks 8" in run("extend a.rlf --data other.csv", fails=True)
    assert_labels_are_in_place(8)


def test_a_moved_study_in_a_new_process_asks_the_same_rows(run):
    run(f"{START} -n 6 --out one.csv")
    fill("one.csv")
    run("tell a.rlf one.csv")
    unbroken = rlf.Study.open("a.rlf")
    unbroken.tell(rows := unbroken.ask(6), unbroken.describe(rows).level)
    unbroken.skip(unbroken.ask(3)[0])
    Path("far/away").mkdir(parents=True)
    shutil.copy("a.rlf", "far/away")
    shutil.move("log.csv", "far/away")

    command = [Path(sys.executable).with_name("rlf"), "ask", "away/a.rlf", "-n", "7", "--out", "next.csv"]
    subprocess.run(command, cwd="far", check=True, capture_output=True)
    expected = unbroken.describe(unbroken.ask(7))[["episode", "step"]]
    assert pd.read_csv("far/next.csv")[["episode", "step"]].values.tolist() == expected.values.tolist()

    assert "no longer at" in run("ask a.rlf", fails=True)
    run("ask a.rlf -n 1 --data far/away/log.csv")
    assert "data: far/away/log.csv" in run("status a.rlf")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ask new.rlf", "--data"),
        ("ask new.rlf --data absent.csv", "absent.csv"),
        ("ask new.rlf --data log.csv --actions tap", "'tap'"),
        (f"{START.replace('a.rlf', 'new.rlf')} --strategy best", "'uniform'"),
        ("ask log.csv", "not a study file"),
        ("ask a.rlf --out one.csv", "already exists"),
        ("ask a.rlf --out log.csv --overwrite", "would destroy"),
        ("ask a.rlf --out=~/log.csv --overwrite", "would destroy"),
        ("annotate ~/a.rlf --out=~/log.csv --overwrite", "would destroy"),
        ("status ~/a.rlf --history=log.csv --overwrite", "would destroy"),
        ("train ~/log.csv --out=log.csv --overwrite", "would destroy"),
        ("train a.rlf --out=run --checkpoint=~/run", "different files"),
        ("ask a.rlf --out sheet.pdf", ".xlsx"),
        ("ask a.rlf --out nowhere/sheet.csv", "no folder"),
        ("ask a.rlf -n 0", "--count"),
        ("ask a.rlf -n 1000000000", "--count"),
        ("tell new.rlf one.csv", "no study"),
        ("tell one.csv a.rlf", "The study comes first"),
        ("tell one.csv one.csv", "not a study file"),
        ("tell a.rlf absent.csv", "absent.csv"),
        ("tell a.rlf log.csv", "no column 'reward'"),
        ("tell a.rlf", "Missing argument"),
        ("status .", "is a folder"),
        ("status a.rlf --history one.csv", "already exists"),
        ("report a.rlf --out one.csv --overwrite", ".html"),
        ("report new.rlf", "no study"),
        ("evaluate policy.safetensors", "--study"),
        ("evaluate policy.safetensors --env CartPole-v1 --horizon 5", "go with --study"),
        ("release a.rlf", "--pending"),
        ("release a.rlf two.csv", "(one.csv)"),
        ("extend new.rlf --data log.csv", "no study"),
        ("annotate a.rlf --out scored.parquet", "no labels yet"),
        ("annotate a.rlf --out one.csv", "already exists"),
        ("annotate a.rlf --out . --overwrite", "would destroy"),
        ("train a.rlf --out one.csv", "already exists"),
        ("train a.rlf --out a.rlf --overwrite", "would destroy"),
        ("train a.rlf --checkpoint a.rlf", "would destroy"),
        ("train new.rlf", "no study"),
        ("train log.csv --observations level --actions valve", "label some rows with `rlf ask`"),
        ("evaluate a.rlf --env CartPole-v1", "not an rlf_nb policy"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, command, message):
    run(f"{START} -n 2 --strategy uniform --out one.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(command, fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_rows_are_released_if_their_sheet_cannot_be_written(run, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", full)
    assert "No space left" in run(f"{START} --strategy uniform --out one.csv", fails=True)
    assert "0 pending" in run("status a.rlf") and not Path("one.csv").exists()


def test_annotate_train_and_evaluate(run):
    env, rng, rows = gymnasium.make("CartPole-v1"), np.random.default_rng(0), []
    for episode in range(20):
        observation, ended = env.reset(seed=episode)[0], False
        while not ended:
            following, _, ended, _, _ = env.step(action := int(rng.integers(2)))
            rows.append((observation, action, following, 1 - abs(following[2]), ended))
            observation = following
    names = ("observations", "actions", "next_observations", "rewards", "terminals")
    np.savez("pole.npz", **dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)))
    assert "--without-rewards" in run("ask a.rlf --data pole.npz", fails=True)
    run("ask a.rlf --data pole.npz --without-rewards --out one.csv")
    sheet = pd.read_csv("one.csv")
    sheet.assign(reward=1 - sheet["next observation_2"].abs()).to_csv("one.csv", index=False)
    run("tell a.rlf one.csv")

    expected = rlf.Study.open("a.rlf").annotate()
    for out in ("scored.parquet", "scored.hdf5", "scored-v0"):
        assert "20 labels" in run(f"annotate a.rlf --out {out}")
        scored = rlf.load(out)
        assert scored.rewards == pytest.approx(expected.rewards) and (scored.estimated == expected.estimated).all()
    assert [len(episode) for episode in minari.MinariDataset("scored-v0/data")] == np.bincount(
        expected.episode
    ).tolist()
    assert "0 labels" in run("annotate a.rlf --other pole.npz --out other.parquet")

    run("train a.rlf --steps 200 --checkpoint run.checkpoint")
    run("train a.rlf --steps 200 --checkpoint run.checkpoint --out resumed.safetensors")
    assert Path("policy.safetensors").read_bytes() == Path("resumed.safetensors").read_bytes()
    returns = rlf.evaluate(rlf.Policy.load("policy.safetensors"), "CartPole-v1", episodes=3, seed=4)
    assert f"Mean return {returns.mean():.5g}" in run(
        "evaluate policy.safetensors --env CartPole-v1 --episodes 3 --seed 4"
    )
    estimate = rlf.Study.open("a.rlf").evaluate(rlf.Policy.load("policy.safetensors"), horizon=15)
    assert str(estimate) in run("evaluate policy.safetensors --study a.rlf --horizon 15")
    assert run("report a.rlf --policy policy.safetensors --horizon 15 -o report.html").startswith(str(estimate))
    assert estimate.verdict in Path("report.html").read_text(encoding="utf-8")
    assert "NoSuch" in run("evaluate policy.safetensors --env NoSuch-v0", fails=True)
    assert "shape" in run("evaluate policy.safetensors --env Pendulum-v1", fails=True)


def test_the_largest_study_fills_and_refuses_more(tmp_path):
    values = np.arange(MAX_LABELS + 2.0)[:, None]
    study = rlf.Study(rlf.Transitions(values, values / 7, values + 1), tmp_path / "a.rlf")
    study.tell(np.arange(MAX_LABELS - 1), values[: MAX_LABELS - 1])
    with pytest.raises(ValueError, match="at most 100,000"):
        study.tell([MAX_LABELS - 1, MAX_LABELS], [0, 0])
    study.tell(MAX_LABELS, 0)
    assert len(study.labels) == MAX_LABELS


def test_a_study_in_format_1_still_opens(run):
    """The fixture is never regenerated: it stands for the files that users already have."""
    shutil.copytree(FIXTURES / "study_v1", "old")
    study = rlf.Study.open("old/tanks.rlf")
    assert (len(study.labels), len(study.pending), len(study.skipped), study.settings["seed"]) == (4, 3, 1, 3)
    assert study.history.event.value_counts().to_dict() == {"ask": 8, "tell": 5, "skip": 1}
    assert_labels_are_in_place(4, "old/tanks.rlf")
    pd.read_csv("old/tanks.csv").sort_values(["episode", "step"], ascending=[False, True]).to_csv(
        "new.csv", index=False
    )
    run("extend old/tanks.rlf --data new.csv")
    run("tell old/tanks.rlf old/sheet.csv")
    assert_labels_are_in_place(7, "old/tanks.rlf")


def test_a_mistyped_label_is_flagged_wherever_it_is_used(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tank_log().to_csv("log.csv", index=False)
    assert main(shlex.split(f"{START} -n 20 --out s.csv")) == 0
    assert main(["tell", "a.rlf", "s.csv"]) == 0
    assert "It has no answers" in capsys.readouterr().out
    sheet = fill("s.csv")
    sheet.iloc[10, sheet.columns.get_loc("reward")] *= 100
    sheet.to_csv("s.csv", index=False)
    assert main(["tell", "s.csv", "a.rlf"]) == 1
    assert "rlf tell a.rlf s.csv" in capsys.readouterr().err
    assert main(["tell", "a.rlf", "s.csv"]) == main(["report", "a.rlf"]) == 0
    assert f"tank {sheet.tank.iloc[10].lstrip(chr(39))})" in capsys.readouterr().out
    assert main(["annotate", "a.rlf", "--out", "typo.csv"]) == 0
    assert capsys.readouterr().err.count("1 label looks mistyped") == 1
    fill("s.csv")
    assert main(["tell", "a.rlf", "s.csv", "--overwrite"]) == main(["annotate", "a.rlf", "--out", "clean.csv"]) == 0
    assert "mistyped" not in capsys.readouterr().err


def test_a_study_made_in_python_goes_on_at_the_command_line(run):
    tank_log().rename(columns={"episode": "batch"}).assign(reward=1.0).to_csv("log.csv", index=False)
    options = {"episode": "batch", "actions": "valve", "ids": "tank"}
    study = rlf.Study(rlf.load("log.csv", **options).without_rewards(), "a.rlf", strategy="uniform")
    study.run(lambda rows: study.describe(rows).level, budget=5)
    run("ask a.rlf -n 3 --out one.csv")
    fill("one.csv")
    run("tell a.rlf one.csv")
    assert_labels_are_in_place(8)

    rlf.Study(study.data.take(slice(None)), "b.rlf")  # which no longer knows where it came from
    assert "--data" in run("report b.rlf", fails=True)
    run("report b.rlf --data log.csv --episode batch --actions valve --ids tank")
    assert "no labels yet" in run("report b.rlf")


def test_printed_commands_run_as_printed(run, capsys):
    def printed(text):
        (command,) = re.findall(r"(?:^  |`|: )rlf ([^`\n]+)", text, re.MULTILINE)
        return command

    Path("my  work").mkdir()
    study = shlex.quote("my  work/it's.rlf")
    tell = printed(run(f"{START.replace('a.rlf', study)} -n 20 --strategy uniform --out 'week 1.csv'"))
    sheet = fill("week 1.csv")
    sheet.assign(reward=sheet.reward * np.where(np.arange(20) == 10, 100, 1)).to_csv("week 1.csv", index=False)
    assert printed(run(f"tell 'week 1.csv' {study}", fails=True)) == tell
    run(printed(run(tell)))
    assert main(shlex.split(f"annotate {study} --out scored.csv")) == 0
    run(printed(capsys.readouterr().err))
    for episodes, name in [(13, "log.csv"), (14, "a longer log.csv")]:
        tank_log(episodes).to_csv(name, index=False)
        extend = printed(run(f"report {study} --data '{name}'", fails=True))
        assert f"to {10 * episodes} transitions" in run(extend)


def test_sheets_come_and_go_without_the_log_or_a_model(run):
    run(f"{START} -n 4 --strategy uniform --out one.csv")
    run("ask a.rlf -n 2 --out two.csv")
    fill("one.csv")
    os.remove("log.csv")
    commands = ["tell a.rlf one.csv", "skip a.rlf two.csv", "release a.rlf --skipped", "status a.rlf --history h.csv"]
    program = f"""
import sys
from rlf_nb.cli.main import main
assert not any(main(command.split()) for command in {commands})
assert not {{"jax", "sklearn", "matplotlib", "ipywidgets"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0 and "4 labels in all, 0 pending, 0 skipped" in done.stdout, done.stderr


def test_a_messy_log_becomes_a_policy_that_answers_in_its_words(run):
    """A room is heated or cooled at random. The export is newest first, has lost some days, and has empty cells."""
    rng, effects, lines = np.random.default_rng(0), {"Heat up": 1.0, "leave": 0.0, "cool down": -1.0}, []
    for room in range(60):
        degrees = rng.uniform(14, 26)
        for day in pd.date_range("2026-01-01", periods=30):
            humidity = rng.uniform(30, 60) if rng.random() > 0.1 else np.nan
            lines.append((f"R{room}", day.date(), round(degrees, 2), humidity, choice := rng.choice(list(effects))))
            degrees += effects[choice]
    log = pd.DataFrame(lines, columns=["room", "date", "degrees", "humidity", "setting"])
    log[~(log.index % 30).isin([11, 12, 13])][::-1].to_csv("log.csv", index=False)

    assert "1,500 transitions in 60 episodes" in run(
        "ask a.rlf --data log.csv --episode room --actions setting -o 1.csv"
    )
    for name in ("1.csv", "2.csv"):
        if name == "2.csv":
            run("ask a.rlf -o 2.csv")
        sheet = pd.read_csv(name)
        assert (sheet["next degrees"] - sheet.degrees).tolist() == pytest.approx(sheet.setting.map(effects), abs=0.02)
        sheet.assign(reward=-(sheet["next degrees"] - 20).abs()).to_csv(name, index=False)
        run(f"tell a.rlf {name}")
    run("report a.rlf --out report.html")
    run("train a.rlf --steps 1500")
    policy = rlf.Policy.load("policy.safetensors")
    for humidity in (45, np.nan):
        assert [policy({"degrees": degrees, "humidity": humidity}) for degrees in (16, 24)] == ["Heat up", "cool down"]
