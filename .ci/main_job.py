"""Do the main job once, briefly, at the oldest versions that settings.ini allows. `make lowest` runs this."""

import subprocess
import sys
from contextlib import chdir
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np
import openpyxl
import pandas as pd
from packaging.requirements import Requirement
from packaging.version import Version

import rlf_nb as rlf
from rlf_nb.cli.main import main
from rlf_nb.experiments.domains import random_log
from rlf_nb.offline.model_based import ModelBased
from rlf_nb.sweeps.statistics import bootstrap_mean
from rlf_nb.sweeps.sweep import run_sweep
from rlf_nb.tasks.reveal import RevealRewards


def check_versions() -> None:
    """A bound that cannot be installed beside the others would go untested."""
    for requirement in map(Requirement, requires("rlf_nb")):
        if not requirement.marker:
            (bound,) = requirement.specifier
            installed = version(requirement.name)
            assert Version(installed) == Version(bound.version), (
                f"{requirement}, but {installed} is the oldest that fits"
            )


def command(line: str) -> None:
    assert main(line.split()) == 0, line


def write_and_read(data: rlf.Transitions) -> None:
    for name in ("log.csv", "log.parquet", "log.xlsx", "log.hdf5", "log-v0"):
        rlf.save(data, name)
        assert rlf.load(name).fingerprint() == data.fingerprint(), name


def label_in_python(data: rlf.Transitions) -> None:
    study = rlf.Study(data.without_rewards(), path="python.rlf", seed=0)
    study.run(lambda rows: data.rewards[rows], budget=20)
    assert np.corrcoef(study.annotate().rewards, data.rewards)[0, 1] > 0.8
    study.widget()
    policy = study.train(ModelBased(steps=100))
    policy.export("python.onnx")
    policy.save("python.policy")
    assert np.array_equal(rlf.Policy.load("python.policy")(data.observations), policy(data.observations))
    assert np.isfinite(rlf.evaluate(policy, "Pendulum-v1", episodes=2)).all()


def label_by_sheet(data: rlf.Transitions) -> None:
    subprocess.run([Path(sys.executable).with_name("rlf"), "ask", "--help"], check=True, stdout=subprocess.DEVNULL)
    log = pd.DataFrame(data.observations, columns=["height", "side", "speed"])
    log.assign(episode=data.episode, torque=data.actions[:, 0]).to_csv("typed.csv", index=False)
    command("ask labels.rlf --data typed.csv --actions torque -n 12")
    book = openpyxl.load_workbook("labels-1.xlsx")
    header, *rows = book.worksheets[0].rows
    names = [cell.value for cell in header]
    for row in rows:
        row[names.index("reward")].value = row[names.index("height")].value
    book.save("labels-1.xlsx")
    command("tell labels.rlf labels-1.xlsx")
    command("report labels.rlf --out report.html")
    command("annotate labels.rlf --out annotated.csv")
    assert rlf.load("annotated.csv", actions="torque").labelled.sum() == 12
    command("train labels.rlf --out sheet.policy --steps 100")
    command("evaluate sheet.policy --study labels.rlf")


def complete_and_sweep() -> None:
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 30))
    seen = np.where(rng.random(truth.shape) < 0.5, truth, np.nan)
    assert np.corrcoef(np.ravel(rlf.complete(seen, coverage=0.9).estimate), truth.ravel())[0, 1] > 0.9
    pd.DataFrame(seen).add_prefix("test_").add_prefix("case_", axis=0).to_csv("matrix.csv")
    command("complete matrix.csv")
    agent = rlf.train_pamc(lambda: RevealRewards(gymnasium.make("FrozenLake-v1"), 0.1), steps=5000)
    assert agent(0) in range(4)
    table = run_sweep(lambda seed: {"double": 2 * seed}, [{"seed": 1}, {"seed": 2}], "runs.csv", 1, progress=False)
    assert bootstrap_mean(table["double"]) == (3, 2, 4)


if __name__ == "__main__":
    check_versions()
    with TemporaryDirectory() as folder, chdir(folder):
        pendulum = random_log("Pendulum-v1", 5)
        write_and_read(pendulum)
        label_in_python(pendulum)
        label_by_sheet(pendulum)
        complete_and_sweep()
    print("The main job works at the lowest versions.")
