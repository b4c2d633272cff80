"""Jobs for `test_sweep.py`. They live apart so that a worker can import them without pytest."""

import os
import signal
import sys
import time
from pathlib import Path

from rlf_nb.sweeps.sweep import run_sweep


def gated(index, folder):
    """Log each start, and hold index 2 until the test opens the gate."""
    Path(folder, f"started-{index}-{os.getpid()}").touch()
    while index == 2 and not Path(folder, "gate").exists():
        time.sleep(0.02)
    return [{"half": half, "value": 10 * index + half} for half in (0, 1)]


def gated_settings(folder):
    return [{"index": index, "folder": str(folder)} for index in range(5)]


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit "ignore"
    run_sweep(gated, gated_settings(sys.argv[1]), Path(sys.argv[1], "results.csv"), workers=1)
