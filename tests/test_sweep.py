"""Sweeps across real processes: kills, crashes, a Dask cluster, and the stored format."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import sweep_jobs
from sweep_jobs import gated, gated_settings

from rlf_nb.sweeps.results import read_sweep
from rlf_nb.sweeps.sweep import SweepError, run_sweep

VALUES = [0, 1, 10, 11, 20, 21, 30, 31, 40, 41]


def eventually(condition):
    deadline = time.monotonic() + 240  # only so that a fault cannot hang the suite
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


def starts(folder, index):
    """The ids of the processes that have begun this run."""
    return [int(file.name.split("-")[2]) for file in folder.glob(f"started-{index}-*")]


def ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_sweep_leaves_no_worker_and_resumes(tmp_path, stop):
    path, settings = tmp_path / "results.csv", gated_settings(tmp_path)
    sweep = subprocess.Popen([sys.executable, sweep_jobs.__file__, tmp_path])
    try:
        (worker,) = eventually(lambda: starts(tmp_path, 2))
        with pytest.raises(BlockingIOError, match="Another sweep"):
            run_sweep(gated, settings, path, workers=0)
        sweep.send_signal(getattr(signal, stop))
        eventually(lambda: sweep.poll() is not None and ended(worker))
    finally:
        sweep.kill()
        (tmp_path / "gate").touch()
    assert read_sweep(path).value.tolist() == VALUES[:4]

    assert run_sweep(gated, settings, path, workers=0).value.tolist() == VALUES
    assert read_sweep(path).value.tolist() == VALUES
    assert [len(starts(tmp_path, index)) for index in range(5)] == [1, 1, 2, 1, 1]


def test_workers_have_one_thread_and_a_crash_costs_only_its_own_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")

    def local_job(index):  # not importable, like a function defined in a notebook
        from threadpoolctl import threadpool_info

        if index == 2:
            os._exit(9)
        if index == 3:
            raise ZeroDivisionError("no labels")
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        return {"pid": os.getpid(), "cores": cores, "threads": max(pool["num_threads"] for pool in threadpool_info())}

    with pytest.raises(SweepError, match="2 of 6 runs failed") as caught:
        run_sweep(local_job, [{"index": index} for index in range(6)], tmp_path / "results.csv", workers=2)
    reports = {setting["index"]: report for setting, report in caught.value.failures}
    assert "No answer from the worker" in reports[2] and "in local_job" in reports[3]
    told = capsys.readouterr().err
    assert "{'index': 3} failed. ZeroDivisionError: no labels" in told and "6/6" in told

    results = caught.value.results
    assert results["index"].tolist() == sorted(read_sweep(tmp_path / "results.csv")["index"]) == [0, 1, 4, 5]
    assert (results.threads == 1).all() and len({os.getpid(), *results.pid[:2]}) == 3
    assert all(ended(pid) for pid in results.pid)
    if hasattr(os, "sched_getaffinity"):
        assert set(results.cores) <= {f"[{core}]" for core in os.sched_getaffinity(0)}
        assert results.cores[:2].nunique() == min(2, len(os.sched_getaffinity(0)))


def test_a_cluster_finishes_after_a_worker_is_killed_midway(tmp_path):
    distributed = pytest.importorskip("distributed")
    path = tmp_path / "results.csv"
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        ThreadPoolExecutor(1) as thread,
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **options) as cluster,
    ):
        sweep = thread.submit(run_sweep, gated, gated_settings(tmp_path), path, address=cluster.scheduler_address)
        try:
            (worker,) = eventually(lambda: starts(tmp_path, 2))
            eventually(path.exists)  # finished runs are saved while others are still going
            psutil.Process(worker).kill()
            eventually(lambda: len(starts(tmp_path, 2)) == 2)
        finally:
            (tmp_path / "gate").touch()
        assert sweep.result(timeout=240).value.tolist() == VALUES
        assert sorted(read_sweep(path).value) == VALUES

        def divide(by):
            return {"share": 1 / by}

        with pytest.raises(SweepError, match="ZeroDivisionError") as caught:
            run_sweep(divide, [{"by": 0}, {"by": 4}], tmp_path / "divide.csv", address=cluster.scheduler_address)
        assert caught.value.results.share.tolist() == [0.25]


def test_a_missing_scheduler_or_extra_is_named(tmp_path, monkeypatch):
    dask = pytest.importorskip("dask")
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ConnectionError, match="No Dask scheduler answered"):
            run_sweep(gated, gated_settings(tmp_path), tmp_path / "results.csv", address=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(ImportError, match="`dask` extra"):
            run_sweep(gated, gated_settings(tmp_path), tmp_path / "results.csv", address=address)


def test_a_format_1_table_opens_and_resumes(tmp_path):
    path = shutil.copy(Path(__file__).parent / "fixtures" / "sweep_format_1.csv", tmp_path)
    stored = read_sweep(path)
    assert stored.task.tolist() == ["007", "007", "=two rooms", "=two rooms"]
    assert stored.score.tolist() == [0.1, 0.2, 0.1 + 0.2, 0.4] and stored.solved.tolist() == [False, True] * 2
    assert stored.sweep_versions.str.contains("rlf_nb=0.1.0").all()

    def example(task, seed, sizes):
        return {"budget": 10, "score": -1}

    keys = [("007", 0), ("=two rooms", 1), ("new", 2)]
    settings = [{"task": task, "seed": seed, "sizes": [64, 64]} for task, seed in keys]
    assert run_sweep(example, settings, path, workers=0).score.tolist() == [*stored.score, -1]
