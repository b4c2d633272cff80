"""Measure rlf_nb beside its peers, in turn on the same cores. Linux only. Run it with `make bench`."""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import asdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from inputs import write_inputs

from rlf_nb.pamc.ppo import TABULAR, PPOSettings
from rlf_nb.sweeps.sweep import run_sweep

HERE = Path(__file__).resolve().parent
WORK = HERE.parent / ".cache" / "bench"
PYTHONS = {"ours": sys.executable, "peers": HERE.parent / ".venv-peers" / "bin" / "python"}
PEERS = "torch", "d3rlpy", "scikit-activeml", "cmfrec", "stable-baselines3"

# Tuned on seeds from 100. cmfrec is told the true rank, and that the matrix has no biases.
OURS = {"steps": 2000, "expectile": 0.9, "discount": 0.95}
D3RLPY = {"hidden": [64, 64], "rate": 2e-3, "tau": 0.05, "weight_temp": 10.0, "expectile": 0.9, "gamma": 0.95}
CMFREC = {"k": 10, "user_bias": False, "item_bias": False, "center": False}
CACHED = "ours, tuned, second run"

# For each work, its contestants: a name, the side, the probe, the number of cores, and the probe's options.
WORKS = {
    "iql": [
        ("matrix products", "ours", "matrix_products", 1, {}),
        ("ours", "ours", "iql_rate", 1, {}),
        ("d3rlpy", "peers", "iql_rate", 1, {}),
        ("ours, 2 cores", "ours", "iql_rate", 2, {}),
        ("d3rlpy, 2 cores", "peers", "iql_rate", 2, {}),
    ],
    "td3+bc": [("ours", "ours", "td3_bc_rate", 1, {}), ("d3rlpy", "peers", "td3_bc_rate", 1, {})],
    "pendulum": [
        ("ours", "ours", "pendulum", 1, {}),
        ("d3rlpy", "peers", "pendulum", 1, {"hidden": [256, 256], "rate": 3e-4}),  # its defaults
        ("ours, tuned", "ours", "pendulum", 1, OURS),
        (CACHED, "ours", "pendulum", 1, OURS),
        ("d3rlpy, tuned", "peers", "pendulum", 1, D3RLPY),
    ],
    "greedy": [
        (f"{who}, {count:,}", "ours", probe, 1, {"count": count})
        for count in (100, 1000)
        for who, probe in [("ours", "greedy"), ("recomputing", "recompute")]
    ],
    "choose": [
        ("ours", "ours", "choose", 1, {"strategy": "optimistic"}),
        ("uncertainty", "ours", "choose", 1, {"strategy": "uncertainty"}),
        ("uncertainty, 4 batches", "ours", "choose", 1, {"strategy": "uncertainty", "batch": 25}),
        ("CoreSet", "peers", "choose", 1, {}),
    ],
    "label": [
        ("1,000 of 400,000", "ours", "label", 1, {"size": 400_000, "budget": 1000}),
        ("1,000 of 4,000,000", "ours", "label", 1, {"size": 4_000_000, "budget": 1000}),
        ("10,000 of 400,000", "ours", "label", 1, {"size": 400_000, "budget": 10_000}),
    ],
    "wait": [(f"{size:,}", "ours", "wait", 1, {"size": size}) for size in (40_000, 4_000_000)],
    "compare": [("1,000,000", "ours", "wait_for_comparison", 1, {"size": 1_000_000})],
    "refit": [(f"{labels:,} labels", "ours", "refit", 1, {"labels": labels}) for labels in (100, 1000)],
    "wide": [
        (f"{rows:,} x {columns:,}", "ours", "wide", 1, {"rows": rows, "columns": columns})
        for rows, columns in [(50_000, 768), (500_000, 768), (5_000, 4096)]
    ],
    "train": [("one core", "ours", "train", 1, {}), ("two cores", "ours", "train", 2, {})],
    "csv": [(reader, "ours", "read_csv", 1, {"reader": reader}) for reader in ("ours", "pandas")],
    "als": [
        ("ours", "ours", "als", 1, {"rank": 10, "ridge": 0.1}),
        ("ours, self-tuned", "ours", "als", 1, {}),
        ("cmfrec", "peers", "als", 1, CMFREC | {"lambda_": 0.5, "niter": 40}),
        ("cmfrec, best", "peers", "als", 1, CMFREC | {"lambda_": 0.15, "niter": 160}),
    ],
    "ppo": [
        contestant
        for task, settings in [("table", TABULAR), ("network", PPOSettings())]
        for contestant in [
            (f"ours, {task}", "ours", "ppo", 1, {"task": task}),
            (f"SB3, {task}", "peers", "ppo", 1, {"task": task, "settings": asdict(settings)}),
        ]
    ],
}


def run_probe(side: str, probe: str, cores: int, options: dict, compiled: str | None = None) -> dict:
    """A probe's figures, from a fresh process on these cores, with no compilation cache but `compiled`."""
    threads = {f"{name}_NUM_THREADS": str(cores) for name in ("OMP", "OPENBLAS", "MKL")}
    env = os.environ | threads | {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_COMPILATION_CACHE": str(bool(compiled))}
    if compiled:
        env |= {"JAX_COMPILATION_CACHE_DIR": compiled, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    command = ["taskset", "-c", allowed, PYTHONS[side], HERE / f"{side}.py", probe, json.dumps(options)]
    return json.loads(subprocess.check_output(command, env=env, text=True).splitlines()[-1])


@cache
def setting(side: str) -> dict[str, str]:
    """The processor, and a peer's versions."""
    listing = f"from importlib.metadata import version; print(*(f'{{n}}={{version(n)}}' for n in {PEERS}))"
    facts = {"processor": re.findall(r"Model name:\s*(.*)", subprocess.check_output("lscpu", text=True))[0]}
    if side == "peers":
        facts["peers"] = subprocess.check_output([PYTHONS["peers"], "-c", listing], text=True).strip()
    return facts


def measure(work: str, who: str, seed: int) -> dict:
    side, probe, cores, options = next(contestant[1:] for contestant in WORKS[work] if contestant[0] == who)
    with TemporaryDirectory() as folder:
        for _ in range(2 if who == CACHED else 1):
            figures = run_probe(side, probe, cores, options | {"seed": seed}, folder if who == CACHED else None)
    if "rows" in figures:
        figures |= run_probe("ours", "reward_error", cores, {"rows": figures.pop("rows")})
    return {name: float(f"{value:.4g}") for name, value in figures.items()} | setting(side)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--pendulum", type=os.path.abspath, help="a Pendulum log; by default one is generated")
    parser.add_argument("--only", nargs="+", choices=list(WORKS), help="measure these, and keep the other results")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    os.chdir(WORK)
    write_inputs(arguments.pendulum)
    runs = [
        {"work": work, "who": who, "seed": seed}
        for seed in range(arguments.seeds)
        for work, contestants in WORKS.items()
        for who, *_ in contestants
        if work in (arguments.only or WORKS) and (seed == 0 or work != "label")  # it takes longer than all the others
    ]
    run_sweep(measure, runs, "speed.csv", workers=0)  # an interrupted run resumes from this file
    results = HERE.parent / "nbs" / "results" / "speed.csv"
    kept, new = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in (results, "speed.csv"))
    pd.concat([kept[~kept.work.isin(new.work)], new]).to_csv(results, index=False)
    os.remove("speed.csv")


if __name__ == "__main__":
    main()
