"""Input just past each stated limit is refused, within far less memory than reading it would take."""

import gzip
import re
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rlf_nb as rlf
from rlf_nb.cli.main import main
from rlf_nb.data import checks, tables
from rlf_nb.data.checks import MAX_NUMBERS, MAX_ROWS
from rlf_nb.data.delimited import MAX_LINE
from rlf_nb.data.layout import MAX_CATEGORIES, MAX_COLUMNS
from rlf_nb.data.minari_folders import MAX_EPISODES
from rlf_nb.data.spreadsheets import write_table
from rlf_nb.study.store import MAX_LABELS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")


@pytest.fixture(autouse=True)
def capped(tmp_path, monkeypatch):
    """The process may grow by 1.5 GB, much of which Arrow reserves and never uses."""
    import resource

    monkeypatch.chdir(tmp_path)
    used = int(re.findall(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (used + 1_500_000_000, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


def header(width):
    return ["action", *(f"x{index}" for index in range(width))]


def write_text(path, rows, width):
    """Only the first rows are whole, which keeps the file small. Read, the others would end in missing values."""
    whole = min(rows, 20)
    text = ",".join(header(width)) + ("\n1" + ",1" * width) * whole + "\n1" * (rows - whole) + "\n"
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())


def write_parquet(path, rows, width):
    """A folder of parts, all but the last of which are one file."""
    path.mkdir()
    size = 2_000_000 // width
    for name, count in (("part", size), ("rest", rows % size)):
        vectors = pa.FixedSizeListArray.from_arrays(np.zeros(count * width, "f4"), width)
        pq.write_table(pa.table({"obs": vectors, "action": np.zeros(count, "f4")}), path / name)
    for copy in range(1, rows // size):
        (path / f"part{copy}").hardlink_to(path / "part")


def write_hdf5(path, rows, width):
    with h5py.File(path, "w") as file:
        for name, shape in (("observations", (rows, width)), ("actions", (rows,))):
            file.create_dataset(name, shape, "f4", chunks=True)


def write_npz(path, rows, width):
    with zipfile.ZipFile(path, "w") as archive:
        for name, shape in (("observations", (rows, width)), ("actions", (rows,))):
            with archive.open(f"{name}.npy", "w") as stream:
                np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})


WRITERS = {"csv": write_text, "csv.gz": write_text, "parquet": write_parquet, "hdf5": write_hdf5, "npz": write_npz}
SHAPES = {
    MAX_ROWS: (MAX_ROWS + 1, 40),
    MAX_NUMBERS: (MAX_NUMBERS // (2 * 500 + 1) + 1, 500),
    MAX_COLUMNS: (200_000, MAX_COLUMNS + 1),
}


@pytest.mark.parametrize("limit", SHAPES)
@pytest.mark.parametrize("suffix", WRITERS)
def test_too_large_a_file(suffix, limit):
    WRITERS[suffix](path := Path(f"log.{suffix}"), *SHAPES[limit])
    with pytest.raises(rlf.DataError, match=f"log.{suffix}.*the limit is {limit:,}"):
        rlf.load(path)


@pytest.mark.parametrize("limit", SHAPES)
def test_too_large_an_array(limit):
    observations = np.broadcast_to(np.float32(0), SHAPES[limit])
    with pytest.raises(rlf.DataError, match=f"the limit is {limit:,}"):
        rlf.load({"observations": observations, "actions": observations[:, 0]})
    with pytest.raises(rlf.DataError, match=f"the limit is {limit:,}"):
        rlf.Transitions(observations, observations[:, 0], observations)


def test_too_many_cells():
    write_text(Path("table.csv.gz"), MAX_NUMBERS // 1000 + 1, 999)
    with pytest.raises(rlf.DataError, match=f"cells or more, and the limit is {MAX_NUMBERS:,}"):
        tables.read_table("table.csv.gz")


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx", "log.parquet"])
def test_width_is_judged_by_the_header_and_counts_no_dates(monkeypatch, name):
    monkeypatch.setattr(checks, "MAX_COLUMNS", 5)
    log = pd.DataFrame(np.eye(3, 6), columns=header(5)).assign(seen=pd.date_range("2026-01-01", periods=3))
    write_table(log, name)
    assert rlf.load(name, episode_length=1).observations.shape == (3, 5)
    write_table(log.assign(extra=0.5), name, overwrite=True)
    monkeypatch.setattr(tables.headers, "check_header", lambda *_: pytest.fail("the table was read"))
    with pytest.raises(rlf.DataError, match="6 numbers, and the limit is 5"):
        rlf.load(name, episode_length=1)


def test_too_large_a_workbook():
    write_table(pd.DataFrame({"x": [1]}), "log.xlsx")
    with zipfile.ZipFile("log.xlsx", "a") as archive:
        room = tables.MAX_WORKBOOK_BYTES - sum(member.file_size for member in archive.infolist())
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.getinfo("xl/worksheets/sheet2.xml").file_size = room + 1
    with pytest.raises(rlf.DataError, match="log.xlsx unpacks to 1,000,000,001 bytes.*save it as .csv"):
        rlf.load("log.xlsx")


@pytest.mark.parametrize("start", [b"", b"a,b\n" + b"1,2\n" * 300])
def test_too_long_a_line(start):
    Path("log.csv.gz").write_bytes(gzip.compress(start + b"1" * (MAX_LINE + 1) + b"\n1,2\n", 1))
    with pytest.raises(rlf.DataError, match=f"too long a line; the limit is {MAX_LINE:,}"):
        rlf.load("log.csv.gz")


@pytest.mark.parametrize("column, options", [("x", {"categorical": "x"}), ("action", {"discrete": True})])
def test_too_many_categories(column, options):
    log = pd.DataFrame({"x": 0.5, "action": 0.5} | {column: np.arange(MAX_CATEGORIES + 1)})
    with pytest.raises(rlf.DataError, match=f"4,097 .*limit .*is {MAX_CATEGORIES:,}"):
        rlf.load(log, episode_length=1, **options)


def line(rows, **fields):
    places = np.arange(rows + 1, dtype="f4")
    return rlf.Transitions(places[:-1], np.zeros(rows, int), places[1:], **fields)


def test_too_much_to_export():
    with pytest.raises(rlf.DataError, match=f"the limit for Minari is {MAX_EPISODES:,}"):
        rlf.save(line(MAX_EPISODES + 1, episode=np.arange(MAX_EPISODES + 1)), "log-v0")
    with pytest.raises(rlf.DataError, match="does not fit in a workbook"):
        rlf.save(line(2**20), "log.xlsx")
    assert not list(Path().iterdir())


def test_too_many_labels():
    count = MAX_LABELS + 1
    data = line(count + 1)
    study = rlf.Study(data, strategy="uniform")
    for call in (
        lambda: study.ask(count),
        lambda: study.tell(np.arange(count), np.zeros(count)),
        lambda: study.run(pytest.fail, budget=count),
        lambda: rlf.Study(data.with_rewards(np.r_[np.zeros(count), np.nan])),
    ):
        with pytest.raises(ValueError, match=f"at most {MAX_LABELS:,}"):
            call()
    assert study.history.empty


def test_questions_that_cover_too_many_rows():
    study = rlf.Study(line(2_000_001), strategy="uniform")
    with pytest.raises(ValueError, match="at most 2,000,000 rows"):
        study.tell([rlf.Question("total", np.arange(2_000_001))], [1.0])
    assert study.history.empty


def test_too_large_a_matrix_to_write_whole(capsys):
    names = np.arange(2237)
    write_table(pd.DataFrame({"a": names, "b": names % 2236, "value": 1.5}), "matrix.csv")
    assert main(["complete", "matrix.csv", "--rows", "a", "--columns", "b", "--values", "value"]) == 1
    assert "the limit is 5,000,000 entries" in capsys.readouterr().err
