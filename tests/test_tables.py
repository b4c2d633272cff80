"""A table gives the same cells however it was saved, or an error that says where the doubt is."""

import gzip
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rlf_nb.data.cells import find_column, parse_flags, parse_numbers, parse_text
from rlf_nb.data.errors import DataError, DataWarning
from rlf_nb.data.spreadsheets import write_table
from rlf_nb.data.tables import read_table

CLEAN = "id,note,reward\n007,café,0.5\n8,,-1250.25\n9,ok,\n"
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons and points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "other case": CLEAN.replace("id,note,reward", "ID,Note,REWARD"),
    "padded": CLEAN.replace(",", " ,\u00a0 "),
    "padded with NUL": CLEAN.replace(",", "\0\0,"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Labels for week 12\n" + CLEAN,
    "padded title": "Labels,,\nExported:,2024-01-31,\n,,\n" + CLEAN,
    "title with commas": "Labels, week 12, second shift, final\n\n" + CLEAN,
    "long title": "Labels, week 12, a, b, c, d, e, f\n" + CLEAN,
    "groups above the header": "Query,,Answer\n" + CLEAN,
    "declared delimiter": "sep=;\n" + CLEAN.replace(",", ";"),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing delimiters": CLEAN.replace("5\n", "5,\n"),
    "short rows": CLEAN.replace("ok,", "ok"),
    "quoted": '"id", "note", "reward"\n"007", "café" , "0,5"\n"8", "", "-1.250,25"\n"9", "ok", "n/a"\n',
    "joined files": CLEAN.replace("9,ok", "id,note,reward\n9,ok"),
    "numpy header": "# " + CLEAN,
}


@pytest.fixture
def read(tmp_path):
    def read(text, *expected, **options):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "table.csv", expected, **options)

    return read


def check(table):
    assert [name.lower() for name in table.columns] == ["id", "note", "reward"]
    assert parse_text(table, "id").tolist() == ["007", "8", "9"]
    assert parse_text(table, "note").tolist() == ["café", "", "ok"]
    np.testing.assert_array_equal(parse_numbers(table, "reward"), [0.5, -1250.25, np.nan])


@pytest.mark.parametrize("expected", [(), ("id", "reward")])
@pytest.mark.parametrize("form", SAVED)
def test_as_saved(read, form, expected):
    check(read(SAVED[form], *expected))


def test_compressed(tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    check(read_table(tmp_path / "table.csv.gz"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings_are_given_not_guessed(read, encoding):
    with pytest.raises(DataError, match="not UTF-8 text.*encoding"):
        read(CLEAN.encode(encoding))
    check(read(CLEAN.encode(encoding), encoding=encoding))


def test_an_unknown_encoding(read):
    with pytest.raises(DataError, match="unknown encoding: ansi-ish"):
        read(CLEAN, encoding="ansi-ish")


def test_a_row_of_totals_is_left_out(read):
    with pytest.warns(DataWarning, match="line 5: 'Total' is taken for a summary row"):
        check(read(CLEAN + "Total,,-1249.75\n"))
    assert len(read("action,x\nsum,1\nsplit,2\nsum,3\n")) == 3


def test_a_table_of_words_keeps_its_header(read):
    table = read("sky,action\nsun,go,\nrain,stay,\nsun,go,\n")
    assert parse_text(table, "sky").tolist() == ["sun", "rain", "sun"]


def test_a_matrix_with_numbered_columns_and_a_blank_corner(read):
    table = read("Ratings\n,1,2,3\nann,5,3,1\nbob,,4,\ncy,2,2,2\n")
    assert list(table.columns) == ["Unnamed: 0", "1", "2", "3"] and parse_numbers(table, "2").tolist() == [3, 4, 2]


@pytest.mark.parametrize(
    "cells, values",
    [
        (["1e-3", "+2", ".5", "5.", "1,5E+2"], [0.001, 2, 0.5, 5, 150]),
        (["−3", "(4.5)", "$2.50", "-€1", "3,5 €"], [-3, -4.5, 2.5, -1, 3.5]),
        (["3.25-", "1"], [-3.25, 1]),
        (["1 234,5", "1\u202f234\u202f567", "1'234.5"], [1234.5, 1234567, 1234.5]),
        (["1,234.5", "1,250"], [1234.5, 1250]),
        (["1.234.567", "1.250"], [1234567, 1250]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.250", "2"], [1.25, 2]),
        (["NA", "#N/A", "-", "nan", "1"], [np.nan] * 4 + [1]),
    ],
)
def test_numbers(read, cells, values):
    table = read("id,x\n" + "".join(f'1,"{cell}"\n' for cell in cells))
    np.testing.assert_array_equal(parse_numbers(table, "x"), values)


@pytest.mark.parametrize(
    "text, message",
    [
        ('id,x\n1,0.5\n\n2,"1,250"\n', "line 4, column 'x': '1,250' could have a decimal or a thousands mark"),
        ("id;x\n1;1.250\n", "line 2, column 'x': '1.250' could have"),
        ("y;x\n0,5;1.250\n", "'1.250' could have"),
        *(
            (f"id;x\n1;0.5\n2;{cell}\n", f"line 3, column 'x': '{cell}' is not a number")
            for cell in ["1O", "45%", "1.2.3", "1 2", "0x10", "1_0", "#DIV/0!"]
        ),
        ("id,x\n1,0.5\n2,1e999\n", "line 3.*not a finite number"),
        ("id,x\n1,0.5\n2,inf\n", "line 3, column 'x': 'inf' is not a"),
        ("id,x\n1,0.5\n2,\n", "line 3, column 'x': an empty cell is where a number is needed"),
        ("id,x\n1,0.5\n2,0,5\n3,1\n", "line 3: there are 3 cells, but the header has 2"),
        ("id,x\n1,0,5\n2,0,5\n3,1,5\n", "line 2: there are 3 cells, but the header has 2"),
        ('id,x\n1,0.5\n2,"1\n3,2\n', "line 3: a quote is opened and never closed"),
        ("id,x,y\n1,0.5,2\n2,0.", "line 3: it stops after 2 of 3 cells"),
        ('id,x\n1,0.5\n2,"1', "line 3: a quote is opened and never closed"),
        ("id,x,x\n1,2,3\n", "more than one column named 'x'"),
        ("1,0.5,1\n2,0.5,0\n", "is the header missing"),
        ("id,y\n1,2\n", "no column 'x'; its columns are 'id', 'y'"),
        ("\n,,\n", "is empty"),
        ("", "is empty"),
    ],
)
def test_faults_are_located(read, text, message):
    with pytest.raises(DataError, match=f"table.csv.*{message}"):
        parse_numbers(read(text), "x", required=True)


def test_doubt_is_settled_by_other_columns_or_by_the_caller(read):
    assert parse_numbers(read("y;x\n0,5;1,250\n"), "x").tolist() == [1.25]
    assert parse_numbers(read("y;x\n1;1.250\n", decimal=","), "x").tolist() == [1250]


def test_flags_and_names(read):
    table = read("a;A;b\nTRUE;1;1\nno;1;1\n1,0;1;2\n;1;1\n")
    assert parse_flags(table, "a").tolist() == [True, False, True, False] and find_column(table, "A") == "A"
    with pytest.raises(DataError, match="line 4, column 'b': '2' is not a flag"):
        parse_flags(table, " B ")


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    book.active.append(["Fill in the other sheet"])
    sheet = book.create_sheet("Labels")
    for row in [
        ["Week 12"],
        [],
        [None, "ID ", "Note", "Reward"],
        [None, "007", "café", "0,5"],
        [],
        [None, 8.0, None, -1250.25],
        [None, 9, " ok"],
    ]:
        sheet.append(row)
    book.save(path)
    check(read_table(path))
    sheet["D7"] = "=D6*2"
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(DataError, match="each of the sheets 'Labels', 'Labels Copy'"):
        read_table(path)
    with pytest.raises(DataError, match=r"line 7, column 'Reward': '=D6\*2' is not a number"):
        parse_numbers(read_table(path, sheet="labels"), "reward")


@pytest.mark.parametrize("name", ["table.csv", "table.tsv", "table.xlsx", "table.parquet"])
def test_writing(tmp_path, name):
    text = ["=SUM(A1)", "+1", "a\nb", "<script>"]
    frame = pd.DataFrame({"@text": text, "big": 2**60 + np.arange(4), "x": np.float32([0.1, np.nan, -2, 1.234])})
    write_table(frame, tmp_path / name)
    with pytest.raises(FileExistsError):
        write_table(frame.head(1), tmp_path / name)
    table = read_table(tmp_path / name)
    assert parse_text(table, "@text").tolist() == text and int(parse_text(table, "big")[3]) == 2**60 + 3
    np.testing.assert_array_equal(np.float32(parse_numbers(table, "x")), frame["x"])
    if name.endswith(("xlsx", "parquet")):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-40])
        with pytest.raises(DataError, match="cut off"):
            read_table(tmp_path / name)


@pytest.mark.parametrize("columns, rows, limit", [(2, 20_000_001, "20,000,000"), (101, 19_900_000, "2,000,000,000")])
def test_too_many_lines_are_refused_before_parsing(tmp_path, columns, rows, limit):
    path = tmp_path / "huge.csv"
    path.write_bytes(",".join(f"x{index}" for index in range(columns)).encode() + b"\n1" * rows + b"\n")
    tracemalloc.start()
    with pytest.raises(DataError, match=f"the limit is {limit}:"):
        read_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.unlink()
    assert peak < 5e6


def test_too_many_parquet_rows_are_refused_before_reading(tmp_path, monkeypatch):
    pq.write_table(pa.table({"x": pa.nulls(20_000_001, pa.bool_())}), tmp_path / "huge.parquet")
    monkeypatch.setattr(pq.ParquetDataset, "read", lambda *_: pytest.fail("the file was read"))
    with pytest.raises(DataError, match="the limit is 20,000,000"):
        read_table(tmp_path / "huge.parquet")


def test_too_large_a_workbook_is_refused_before_unpacking(tmp_path):
    write_table(pd.DataFrame({"x": [1]}), tmp_path / "huge.xlsx")
    with zipfile.ZipFile(tmp_path / "huge.xlsx", "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.getinfo("xl/worksheets/sheet2.xml").file_size = 10**9
    with pytest.raises(DataError, match="huge.xlsx unpacks to 1,000,0.*the limit is 1,000,000,000: save it as .csv"):
        read_table(tmp_path / "huge.xlsx")
