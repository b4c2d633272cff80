"""`rlf complete`, as typed at the command line."""

import shlex
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest

import rlf_nb as rlf
from rlf_nb.cli.main import main
from rlf_nb.completion.entries import observe, planted_matrix
from rlf_nb.completion.reading import read_matrix

TRUTH = 50 + 15 * planted_matrix((40, 16), rank=2)
ASSAYS = pd.DataFrame(
    observe(TRUTH, 0.5, noise=1)[0].round(2),
    pd.Index([f"C{i:02}" for i in range(40)], name="compound"),
    pd.Index([f"T{j:02}" for j in range(16)], name="target"),
)
LONG = ASSAYS.reset_index().melt("compound", value_name="inhibition").dropna().sample(frac=1, random_state=0)
ROLES = "--rows compound --columns target --values inhibition"
FIELDS = ("estimate", "lower", "upper", "confidence")

pytestmark = pytest.mark.filterwarnings("always::UserWarning")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ASSAYS.to_csv("assays.csv")

    def run(command, fails=False):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        status = main(["complete", *shlex.split(command)])
        out, err = capsys.readouterr()
        assert bool(status) == fails and "RLF_TRACEBACK" not in err, err
        if fails:
            assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return out + err

    return run


@pytest.fixture
def completed(run):
    def completed(command):
        said = run(f"{command} -o out.csv --no-plot --overwrite")
        return pd.read_csv("out.csv", dtype={"row": str, "column": str}), said

    return completed


@cache
def reference():
    return rlf.complete(ASSAYS)


def assert_is(table, fit):
    for name in FIELDS:
        np.testing.assert_allclose(table[name], np.ravel(getattr(fit, name)), atol=1e-6)


def test_writes_what_the_python_call_gives_and_a_heat_map(run):
    said = run("assays.csv")
    table = pd.read_csv("assays-completed.csv")
    assert list(table) == ["row", "column", "observations", "observed", *FIELDS]
    assert list(zip(table.row, table.column, strict=True)) == [(i, j) for i in ASSAYS.index for j in ASSAYS]
    assert_is(table, reference())
    np.testing.assert_array_equal(table.observed, np.ravel(ASSAYS))
    assert np.std(table.estimate - TRUTH.ravel()) < 0.15 * TRUTH.std()
    assert "40 x 16" in said and "rank 2" in said and "warning" not in said
    assert plt.imread("assays-completed.png").std() > 0.1


FORMS = {
    "semicolons.csv": (lambda path: ASSAYS.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"), ""),
    "title.csv": (lambda path: path.write_text(f"Panel 3\n\n{ASSAYS.to_csv()}\n,,\n"), ""),
    "no_corner.tsv": (lambda path: ASSAYS.rename_axis(None).to_csv(path, sep="\t", na_rep="NA"), ""),
    "line_numbers.csv": (lambda path: ASSAYS.reset_index().to_csv(path), ""),
    "book.xlsx": (lambda path: ASSAYS.to_excel(path), ""),
    "table.parquet": (lambda path: ASSAYS.to_parquet(path), ""),
    "words.csv": (lambda path: ASSAYS.to_csv(path, na_rep="N.D."), "--missing n.d."),
    "sentinel.csv": (lambda path: ASSAYS.fillna(-999).to_csv(path), "--missing -999"),
    "totals.csv": (lambda path: ASSAYS.assign(Total=ASSAYS.sum(axis=1)).to_csv(path), ""),
    "extras.csv": (lambda path: ASSAYS.assign(Note="x", **{"m, g": 3}).to_csv(path), r"--skip 'note,m\, g'"),
    "names_last.csv": (lambda path: ASSAYS.assign(id=ASSAYS.index).to_csv(path, index=False), ""),
    "ids_last.csv": (lambda path: ASSAYS.assign(id=range(40)).to_csv(path, index=False), "--rows id"),
    "no_names.csv": (lambda path: ASSAYS.to_csv(path, index=False), "--no-row-names"),
    "pandas_default.csv": (lambda path: pd.DataFrame(ASSAYS.to_numpy()).to_csv(path), ""),
    "long.csv": (lambda path: LONG.to_csv(path, index=False), ""),
    "long_extras.csv": (lambda path: LONG.assign(plate=7).iloc[:, ::-1].to_csv(path), ROLES),
    "long_ids.csv": (lambda path: LONG.replace(r"^[CT]0?", "", regex=True).to_csv(path, index=False), ROLES),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_the_table_gives_the_same_result(completed, name):
    write, options = FORMS[name]
    write(Path(name))
    assert_is(completed(f"{name} {options}")[0], reference())


def test_repeats_are_averaged_in_either_form(completed):
    twice = pd.concat([ASSAYS - 1, ASSAYS + 1])
    twice.to_csv("wide.csv")
    twice.reset_index().melt("compound").to_csv("long.csv", index=False)
    for command in ("wide.csv --rows compound", "long.csv"):
        table, said = completed(command)
        np.testing.assert_allclose(table.observed, np.ravel(ASSAYS))
        assert set(table.observations) == {0, 2} and f"repeats: {len(LONG)}" in said


def test_options_reach_the_fit(completed):
    table, said = completed("assays.csv --coverage 0.8 --seed 3 --uniform --min -50 --max 130 --structure")
    assert_is(table, rlf.complete(ASSAYS, coverage=0.8, seed=3, propensities="uniform", bounds=(-50, 130)))
    assert "80% intervals" in said and "Low rank" in said
    (ASSAYS + 200 * (np.random.default_rng(0).random(TRUTH.shape) < 0.03)).to_csv("wild.csv")
    hidden = np.isnan(np.ravel(ASSAYS))
    plain, robust = (completed(f"wild.csv {flag}")[0].estimate - TRUTH.ravel() for flag in ("", "--robust"))
    assert robust[hidden].std() < plain[hidden].std() / 2


def test_features_serve_a_row_that_the_table_lacks(completed):
    ASSAYS[1:].to_csv("most.csv")
    pd.DataFrame(TRUTH[:, :4], ASSAYS.index, list("abcd"))[::-1].to_csv("features.csv")
    table = completed("most.csv --row-features features.csv")[0]
    assert np.std(table.estimate[table.row == "C00"] - TRUTH[0]) < 2


def test_wide_output(completed):
    ASSAYS.rename(columns={"T00": "row"}).to_csv("clash.csv")
    table, fit = completed("clash.csv --wide")[0].astype({"row": float}), reference()
    for name in FIELDS:
        block = table[table.quantity == name]
        assert block.row_.tolist() == ASSAYS.index.tolist()
        np.testing.assert_allclose(block.iloc[:, 2:], getattr(fit, name), atol=1e-6)


def test_a_large_matrix_is_answered_entry_by_entry(run, completed):
    lines = np.arange(2500)
    pd.DataFrame({"user": [f"u{i}" for i in lines], "item": [f"i{i}" for i in lines], "rating": lines % 5}).to_csv(
        "big.csv"
    )
    assert "--entries" in run("big.csv", fails=True)
    Path("asked.csv").write_text("user,item\nu7,i7\nu7,i9\n")
    table = completed("big.csv --entries asked.csv")[0]
    assert table.column.tolist() == ["i7", "i9"] and table.estimate[0] == 2 and table.observations.tolist() == [1, 0]


def test_empty_rows_and_columns_are_kept_and_named(completed):
    ASSAYS.reindex([*ASSAYS.index, "new"]).assign(untried=np.nan).to_csv("gaps.csv")
    table, said = completed("gaps.csv")
    empty, width = (table.row == "new") | (table.column == "untried"), table.upper - table.lower
    assert "1 of the rows: 'new'" in said and "1 of the columns: 'untried'" in said
    assert empty.sum() == 57 and width[empty].median() > 5 * width[~empty].median()
    assert table.confidence[empty].mean() < 0.2 < 0.7 < table.confidence[~empty].mean()


def test_a_constant_matrix(run):
    (0 * ASSAYS + 7.5).to_csv("flat.csv")
    assert "Every observed value is 7.5" in run("flat.csv")
    table = pd.read_csv("flat-completed.csv")
    assert np.allclose(table.estimate, 7.5) and not table.confidence.any()


@pytest.mark.parametrize("text", ["id,a,b\nx,3,\ny,,\n", "id,a\nx,3\n", "state,action,reward\ns,a,3\n"])
def test_a_single_observation(completed, text):
    Path("one.csv").write_text(text)
    table, said = completed("one.csv")
    assert "Too few entries for 90% intervals: it takes about 45" in said
    assert np.allclose(table.estimate, 3) and np.isinf(table[["lower", "upper"]]).all(axis=None)


def test_noise_is_called_noise(completed):
    (0 * ASSAYS + np.random.default_rng(0).normal(size=TRUTH.shape)).to_csv("noise.csv")
    assert "not shown to be much better than the overall mean" in completed("noise.csv")[1]


def test_names_stay_text(run):
    names = ["=1+1", "007", "NA", r"$\x$", "激酶"]
    ASSAYS[:5].set_axis(names).rename(columns={"T00": "@a"}).to_csv("odd.csv")
    assert "Glyph" not in run("odd.csv -o out.xlsx --plot map.svg")
    cells = [line[0] for line in openpyxl.load_workbook("out.xlsx").active.iter_rows(min_row=2)][::16]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in names]
    run("odd.csv --no-plot")
    assert "\n'=1+1,'@a," in Path("odd-completed.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", "", "is empty"),
        ("id,a,b\n", "", "no line below its header"),
        ("id,a,b,c\nx,,,\ny,,,\n", "", "no measurement"),
        ("id\nx\n", "", "no column of measurements"),
        ("id,note,a,smiles\nx,hi,1,CC\ny,ho,2,CO\n", "", "text in the columns 'id', 'note', 'smiles'"),
        ("id,a,b\nx,1,2\ny,<5,3\nz,4,4\n", "", "line 3, column 'a': '<5' is not a number"),
        ("id,a,b\nx,1,2\ny,inf,3\nz,4,4\n", "", "line 3, column 'a': 'inf' is not a"),
        ("id,a,b\nx,1,2\n,2,3\nz,1,1\n", "", "line 3, column 'id': an empty cell is where a name is needed"),
        ("id,a,b\n,1,2\n,2,3\n", "", "line 2, column 'id': an empty cell is where a name is needed"),
        ("id,a,b,note\n101,1,2,hi\n102,2,3,ho\n", "", "text in the columns 'note'"),
        ("id,a,a\nx,1,2\n", "", "more than one column named 'a'"),
        ("id;a;b\nx;1.250;2\n", "", "decimal or a thousands mark"),
        ("state,action,reward\n0,1,0.5\n1,1,0.7\n", "", "--rows, --columns, --values"),
        ("compound,dose,effect\nx,1,0.5\nx,2,0.7\n", "", "line 3, column 'compound': 'x' names an earlier row"),
        ("0.5,0.25\n0.1,0.3\n", "--no-row-names", "Add a line that names the columns"),
        (",0.25,0.7\n0.1,0.3,\n0.2,,0.4\n", "", "holds numbers"),
        ("x,1,,2\ny,3,4,5\nz,6,7,\n", "", "column 3 has no name"),
        ("id,a\nx,1\n", "--skip b", "no column 'b'"),
        ("id,a\nx,1\n", "--skip id,a", "no column left"),
        ("id,a\nx,1\n", "--values a", "needs all of"),
        ("id,a\nx,1\n", "--rows id --columns id --values a", "three different"),
        ("id,a\nx,1\n", "--rows id --no-row-names", "contradicts"),
        ("id,a\nx,1\n", "--coverage 90", "between 0 and 1"),
        ("id,a\nx,1\n", "--max 0", "outside the bounds"),
        ("id,a\nx,1\n", "-o bad.csv --overwrite", "would destroy an input"),
        ("id,a\nx,1\n", "-o assays.csv", "already exists"),
        ("id,a\nx,1\n", "-o out.txt", "must end in"),
        ("id,a\nx,1\n", "--plot nowhere/map.png", "no folder"),
        ("id,a\nx,1\n", "--wide --entries assays.csv", "not both"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(run, text, options, message):
    Path("bad.csv").write_text(text)
    assert message in run(f"bad.csv {options}", fails=True)


def test_white_space_inside_a_name_does_not_split_a_row(completed):
    Path("spaces.csv").write_text("compound,target,value\nx 1,ABL,1\nx\u00a01,KIT,2\nx  1,SRC,3\n", encoding="utf-8")
    assert completed("spaces.csv")[0].row.tolist() == ["x 1"] * 3


def test_the_form_of_an_accent_does_not_split_a_row(tmp_path):
    (path := tmp_path / "accents.csv").write_text(
        "compound,target,value\n\u00e9,ABL,1\ne\u0301,KIT,2\n", encoding="utf-8"
    )
    assert read_matrix(path).rows.categories.tolist() == ["\u00e9"]


def test_names_that_differ_only_in_case_are_pointed_out(completed):
    Path("case.csv").write_text("compound,target,value\nx,ABL,1\ny,abl,2\n")
    assert "'ABL', 'abl' differ only in case" in completed("case.csv")[1]


def test_the_published_kinase_table(run, shared_data):
    published = shared_data / "pkis2_as_published.csv"
    assert "'Regno', 'Compound', 'Chemotype', 'Smiles'" in run(shlex.quote(str(published)), fails=True)
    found = read_matrix(published, skip=["Regno", "Chemotype", "Smiles", ">90", ">80", ">70"])
    clean = pd.read_csv(shared_data / "pkis2.csv", index_col=0)
    assert found.rows.categories.equals(clean.index) and found.columns.categories.equals(clean.columns)
    np.testing.assert_array_equal(found.values.reshape(clean.shape), clean)


def test_a_fifth_of_the_published_kinase_table_predicts_the_rest(completed, shared_data):
    published = pd.read_csv(shared_data / "pkis2_as_published.csv")
    truth = published.iloc[:, 7:].astype(float)
    hidden = np.random.default_rng(0).random(truth.shape) >= 0.2
    published.iloc[:, :7].join(truth.mask(hidden)).to_csv("fifth.csv", index=False)
    table = completed("fifth.csv --skip 'Regno,Chemotype,Smiles,>90,>80,>70'")[0][hidden.ravel()]
    truth = truth.to_numpy()[hidden]
    assert np.sqrt(np.mean((table.estimate - truth) ** 2)) <= 18.5
    assert 0.88 <= np.mean((table.lower <= truth) & (truth <= table.upper)) <= 0.93


@pytest.mark.parametrize("word", ["Total", "Total:", "Summe", "GESAMT"])
def test_both_margins_are_known_by_the_same_words(tmp_path, word):
    (path := tmp_path / "margins.csv").write_text(f"id,a,b,{word}\nx,1,2,3\ny,4,5,9\n{word},5,7,12\n")
    with pytest.warns(UserWarning, match="summary (row|column)"):
        assert read_matrix(path).values.tolist() == [1, 2, 4, 5]


def test_a_target_that_is_called_mean_is_kept(tmp_path):
    (path := tmp_path / "moods.csv").write_text("id,calm,cross,mean\nx,1,2,7\ny,4,5,0\n")
    with pytest.warns(UserWarning, match="'mean' is kept as data"):
        assert read_matrix(path).values.tolist() == [1, 2, 7, 4, 5, 0]


def test_a_sheet_is_not_ignored_in_silence(tmp_path):
    (path := tmp_path / "plain.csv").write_text("id,a,b\nx,1,2\ny,4,5\n")
    with pytest.warns(UserWarning, match="`sheet` is ignored"):
        read_matrix(path, sheet="March")


def test_a_wild_value_is_named(run):
    slipped = ASSAYS.copy()
    slipped.loc["C07", "T03"] = -999
    slipped.to_csv("slipped.csv")
    assert "-999 in row C07, column T03" in run("slipped.csv")
    assert "outweigh" not in run("assays.csv") + run("slipped.csv --missing -999 --overwrite")
