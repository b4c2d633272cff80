"""A table gives the same cells however it was saved, or an error that says where the doubt is."""

import gzip
import os
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from rlf_nb.data.cells import find_column, parse_flags, parse_numbers, parse_text
from rlf_nb.data.errors import DataError, DataWarning
from rlf_nb.data.files import writing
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


@pytest.fixture(params=["as text", "as numbers"])
def read(request, tmp_path):
    def read(text, *expected, **options):
        if request.param != "as text":
            options["plan"] = lambda names, rows: [name for name in names if name.lower() != "id"]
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


def test_a_total_and_a_rounded_mean_are_both_left_out(read):
    with pytest.warns(DataWarning, match="summary row"):
        assert len(read("ward,x,y\na,1,10\nb,2,30\nc,4,35\nTotal,7,75\nMean,2.33,25\n")) == 3


@pytest.mark.filterwarnings("ignore:.*is kept as data")
@pytest.mark.parametrize(
    "text",
    [
        "mood,x,action\ncalm,1,stay\ncross,2,go\nmean,9,go\n",
        "mood,x,action\ncalm,1,0\ncalm,3,1\nmean,2,1\n",  # x is the mean by chance
        "mood,x,action\ncalm,1,0\ncalm,3,1\naverage,5,\n",  # a final observation
        "mood,x\ncalm,0\ncross,0\ntotal,0\n",
        "0,1,2\n5,5,5\n0,1,2\n4,4,4\n",  # a row that equals a header of numbers
    ],
)
def test_a_row_of_data_is_never_left_out(read, text):
    assert len(read(text)) == 3


@pytest.mark.parametrize("units", [",,$", "(no.),[text],(1/s)", "s,,m2", "-,-,$", "-,,-", "---,:--,--:"])
def test_a_row_of_units_is_left_out(read, units):
    with pytest.warns(DataWarning, match="line 2 is taken for a row of units"):
        check(read(CLEAN.replace("reward\n", f"reward\n{units}\n")))


@pytest.mark.parametrize("first", ["x,n.d.,n.d.", ",(4.5),(3)", ",,1"])
def test_a_first_row_of_data_is_not_taken_for_units(read, first):
    assert len(read(f"id,a,b\n{first}\n5-FU,1,2\nz,3,4\n")) == 3


def test_a_total_that_does_not_add_up_is_pointed_out(read):
    with pytest.warns(DataWarning, match="line 4: 'Total' is kept as data"):
        read("ward,x\na,1\nb,2\nTotal,50\n")


@pytest.mark.parametrize(
    "text", ["0.5,-0.25\n0.1,0.3\n", "p1,2024-01-31,39.5,drug\np2,2024-02-01,38,rest\n", "sun,go\nrain,go\nsun,stay\n"]
)
def test_a_missing_header_is_named(read, text):
    with pytest.raises(DataError, match="table.csv.*is the header missing"):
        read(text, "episode", "action")


@pytest.mark.parametrize("header", ["0,1,2", "400,410,action", "400,410,action_0"])
def test_numbers_can_be_names(read, header):
    assert list(read(f"{header}\n0.5,0.25,1\n", "action")) == header.split(",")


def test_numbers_keep_every_digit(read):
    values = np.random.default_rng(0).normal(size=60) * 10.0 ** np.arange(-30, 30)
    text = "id;x\n" + "".join(f"1;{value!r}\n" for value in values.tolist())
    for saved in (text, text.replace(".", ",")):
        assert parse_numbers(read(saved), "x").tolist() == values.tolist()


def test_cells_agree_with_what_was_written_however_they_are_quoted(read):
    random = np.random.default_rng(0)
    cells = random.choice(["a", "b c", 'say "hi"', "x,y", "two\nlines", "é", "-1.5", '5" pipe'], (80, 3))
    table = read(pd.DataFrame(cells, columns=["id", "b", "c"]).to_csv(index=False), "id", "b")
    assert np.array_equal(np.transpose([parse_text(table, name) for name in table]), cells)
    assert table.index.tolist() == list(range(2, 82))


def test_a_plan_converts_only_the_plain_columns_that_it_names(tmp_path):
    (path := tmp_path / "log.csv").write_text("id,count,round,mixed,late\n1.10,1,1.0,1,01\n1.1,2,2.0,2.5,n.d.\n")
    table = read_table(path, plan=lambda widths, rows: list(widths)[1:])
    assert [dtype.kind for dtype in table.dtypes] == ["O", "i", "f", "f", "O"]
    assert table.to_numpy().tolist() == [["1.10", 1, 1, 1, "01"], ["1.1", 2, 2, 2.5, "n.d."]]


def test_no_row_is_lost_below_a_title_with_old_mac_line_ends(read):
    check(read("\r\r" + "".join(f",{line}\r" for line in CLEAN.splitlines())))


def test_a_last_cell_of_two_lines_is_not_taken_for_a_cut(read):
    assert parse_text(read('id,note,x\n1,a,2\n2,"b\nc",'), "note").tolist() == ["a", "b\nc"]


def test_faults_far_down_are_located(read):
    text = "id,x\n" + "1,0.5\n" * 500
    for line, message in [("2,n.d.", "line 502, column 'x': 'n.d.'"), ("2,0,5", "line 502"), ("2,0,5,5", "line 502")]:
        with pytest.raises(DataError, match=f"table.csv.*{message}"):
            parse_numbers(read(f"{text}{line}\n3,1\n"), "x")


def test_lines_longer_than_a_cell_may_be(tmp_path):
    pd.DataFrame([[1 / 3] * 300] * 2).add_prefix("x" * 500).to_csv(tmp_path / "wide.csv", index=False)
    assert read_table(tmp_path / "wide.csv").shape == (2, 300)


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
        (["－１．５", "２"], [-1.5, 2]),
        (["-1\n", "2.5\r\n", "3\u2028"], [-1, 2.5, 3]),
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
            for cell in ["1O", "45%", "1.2.3", "1 2", "0x10", "1_0", "10²", "#DIV/0!"]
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


def formula_workbook(path, write, mode="auto"):
    with xlsxwriter.Workbook(path) as book:
        book.set_calc_mode(mode)
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "scratch", "reward"])
        sheet.write_row(1, 0, ["a", "=1+1", 0])
        sheet.write("A3", "b")
        write(sheet)
    return path


@pytest.mark.parametrize("mode", ["auto", "manual"])
@pytest.mark.parametrize(
    "write",
    [
        lambda sheet: sheet.write("C3", "=2+3"),
        lambda sheet: sheet.write_array_formula("C3:C3", "{=2+3}"),
        lambda sheet: sheet.write_array_formula("B3:C3", "{={2,3}}"),
    ],
)
def test_a_formula_that_was_never_calculated_is_not_zero(tmp_path, write, mode):
    table = read_table(formula_workbook(tmp_path / "sheet.xlsx", write, mode))
    for parse in (parse_numbers, parse_text):
        with pytest.raises(DataError, match="sheet.xlsx, line 3, column 'reward'.*never calculated"):
            parse(table, "reward")


def test_a_formula_with_a_result_is_read(tmp_path):
    path = formula_workbook(tmp_path / "given.xlsx", lambda sheet: sheet.write_formula("C3", "=2+3", value=5))
    assert parse_numbers(read_table(path), "reward").tolist() == [0, 5]
    path = formula_workbook(tmp_path / "zero.xlsx", lambda sheet: sheet.write("C3", "=2-2"))
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as after:
        for name in before.namelist():  # a spreadsheet clears the mark when it has calculated
            after.writestr(name, before.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert parse_numbers(read_table(tmp_path / "saved.xlsx"), "reward").tolist() == [0, 0]


def test_a_number_pasted_into_a_workbook_with_its_newline(tmp_path):
    path = formula_workbook(tmp_path / "sheet.xlsx", lambda sheet: sheet.write("C3", "-1.5\r\n"))
    assert parse_numbers(read_table(path), "reward").tolist() == [0, -1.5]


def test_characters_that_xml_forbids(tmp_path):
    notes = pd.Series([f"a{character}b" for character in "\x00\x0b\x1f\ud800\ufffe\uffff"], dtype=object)
    write_table(pd.DataFrame({"x\uffff": notes}), tmp_path / "odd.xlsx")
    assert parse_text(read_table(tmp_path / "odd.xlsx"), "x\ufffd").tolist() == ["a\ufffdb"] * 6


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_a_new_file_is_as_open_as_its_neighbours_and_a_replaced_one_stays_private(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "neighbour").touch()
    with writing(path := tmp_path / "labels") as temporary:
        temporary.write_text("first")
        assert temporary.parent.stat().st_mode == (tmp_path / "folder").stat().st_mode  # Windows passes this on
    assert path.stat().st_mode == (tmp_path / "neighbour").stat().st_mode
    path.chmod(0o600)
    with writing(path, overwrite=True) as temporary:
        temporary.write_text("second")
        assert temporary.parent.stat().st_mode & 0o077 == 0
    assert path.stat().st_mode & 0o777 == 0o600 and path.read_text() == "second"


def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    fcntl, flushed = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, call: flushed.append((os.fstat(descriptor).st_ino, call)))
    with writing(tmp_path / "labels") as temporary:
        temporary.write_text("a week of work")
    assert flushed == [((tmp_path / "labels").stat().st_ino, 51), (tmp_path.stat().st_ino, 51)]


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


def test_a_file_cut_off_in_a_row_with_an_inch_mark(tmp_path):
    path = tmp_path / "pipes.csv"
    path.write_text('part,size,price\nbolt,3,1\npipe 12",4')
    with pytest.raises(DataError, match="line 3: it stops after 2 of 3 cells"):
        read_table(path)
    path.write_text('part,size,price\nbolt,3,1\n"long\npipe",4,')
    assert len(read_table(path)) == 2


def test_a_table_that_was_copied_with_its_markdown_fence(tmp_path):
    (path := tmp_path / "pasted.csv").write_text("```csv\npart,size\nbolt,3\nnut,4\n```\n")
    assert read_table(path).to_numpy().tolist() == [["bolt", "3"], ["nut", "4"]]
