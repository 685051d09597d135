import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs
from hypothesis.extra.numpy import arrays
from scipy import sparse

import spiketheory as st
from spiketheory.inference.data.datasets import as_datasets

VALUES = np.array([[1.5, -2, 3], [4, 5.25, 6], [7, 8, -9.5], [0.5, 11, 12], [13, 14, 15]])


def lines(separator, labels=None):
    rows = [[f"{value:g}" for value in row] for row in VALUES]
    rows = [[label, *row] for label, row in zip(labels, rows, strict=True)] if labels else rows
    return "".join(separator.join(row) + "\n" for row in rows)


FORMS = {
    "plain": lines(","),
    "tabs": "a\tb\tc\n" + lines("\t"),
    "aligned": "# a comment\n" + lines("   ").replace("\n", " \n  "),
    "labels": lines(",", "vwxyz"),
    "R": '"a" "b c" "d"\n' + lines(" ", ['"s 1"', *"wxyz"]),
    "pandas": ",0,1,2\n" + lines(",", "01234"),
    "numbered": "id,a,b,c\n" + lines(",", "97531"),
    "spreadsheet": "\ufeffA title;;\r\n;;\r\na;b;c\r\n" + lines(";").replace(".", ",").replace("\n", "\r\n"),
    "units and a footnote": "day,a,b,c\n,m/s,°C,1/h\n" + lines(",", "vwxyz") + "\nSource: ours,,,\n",
    "labels last": lines(",").replace("\n", ",yes\n"),
    "two text columns": "name,kind,a,b,c\n" + lines(",", [f"{name},wild" for name in "vwxyz"]),
    "identifiers": "subject_id,a,b,c\n" + lines(",", map(str, range(1001, 1006))),
    "trailing separator": lines(",").replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(form, tmp_path):
    (path := tmp_path / "data.txt").write_bytes(FORMS[form].encode())
    assert np.array_equal(st.read_table(path).values, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(",").replace("1.5", "#DIV/0!"), "line 1, column 1: '#DIV/0!'"),
        (lines(",").replace("8", "eight"), "line 3, column 2: 'eight'"),
        (lines(",").replace(",11", ""), "line 4 has 2 cells"),
        (lines(";").replace("13", "13,000"), "line 5, column 1: .* thousands"),
        (lines(",").replace("\n", "%\n"), "line 1, column 3: '3%'"),
        ("400,450,500\n" + lines(","), "line 1 .* --header or --no-header"),
        (lines(",", [*"wxyz", "Total"]), "line 5 is labelled 'Total'"),
        ("1,2\n3,4\n", "need 4 rows"),
        ("a,b\n", "no data"),
        ("", "no data"),
    ],
)
def test_faults_are_placed(text, message, tmp_path):
    (path := tmp_path / "data.csv").write_text(text)
    with pytest.raises(st.InputError, match=message):
        st.read_table(path)


def test_a_numeric_header_can_be_declared(tmp_path):
    (path := tmp_path / "data.csv").write_text("400,450,500\n" + lines(","))
    assert np.array_equal(st.read_table(path, header=True).values, VALUES)


def test_npy_is_never_unpickled(tmp_path):
    np.save(tmp_path / "numbers.npy", VALUES)
    np.save(tmp_path / "objects.npy", VALUES.astype(object))
    assert np.array_equal(st.read_table(tmp_path / "numbers.npy").values, VALUES)
    with pytest.raises(st.InputError, match="pickle"):
        st.read_table(tmp_path / "objects.npy")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((60, 30)) + rng.standard_normal((60, 1))
    return pd.DataFrame(values, [f"s{i}" for i in range(60)], [f"g{j}" for j in range(30)])


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.csv.gz", "to_csv"), ("a.csv.zip", "to_csv"), ("a.xlsx", "to_excel"), ("a.parquet", "to_parquet")],
)
def test_formats(name, write, frame, tmp_path):
    frame.iloc[3, 4] = np.nan
    getattr(frame, write)(tmp_path / name)
    table = st.read_table(tmp_path / name)
    assert table.values == pytest.approx(frame.to_numpy(), rel=1e-14, nan_ok=True)
    assert (table.header, table.labels) == (list(frame.columns), list(frame.index))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(st.InputError, match=name):
        st.read_table(tmp_path / name)


@settings(max_examples=15)
@given(arrays(float, (6, 3), elements=hs.floats(-1e300, 1e300)), hs.sampled_from([(",", "."), (";", ",")]))
def test_numbers_come_back(tmp_path_factory, values, marks):
    values[0, 0], path = 0.5, tmp_path_factory.mktemp("exact") / "a.csv"
    pd.DataFrame(values, columns=list("abc")).to_csv(path, sep=marks[0], decimal=marks[1], index=False)
    assert st.read_table(path, labels=False).values == pytest.approx(values, rel=1e-14)


def test_columns_are_chosen_by_name(cli, frame, tmp_path):
    frame.assign(wave=range(1960, 2020)).to_csv(path := tmp_path / "a.csv")
    assert "--drop or --columns" in cli("detect", path).err
    assert cli("detect", path, "--drop", "wave,g0").out.startswith("60 × 29")
    assert st.read_table(path, columns=["g2", "wave"]).header == ["g2", "wave"]
    assert "did you mean 'wave'" in cli("detect", path, "--drop", "wavy").err
    found = st.detect(frame.assign(kind="a", patientID=range(500, 560)), drop="g1")
    assert "Text and identifier columns were left out: kind, patientID." in found.notes
    assert list(found.loadings.index) == ["g0", *frame.columns[2:]]


@pytest.mark.parametrize("labelled", ["index", "default index", "column"])
def test_views_are_paired_by_their_labels(labelled, frame):
    frame = frame if labelled == "index" else frame.reset_index(drop=labelled != "column")
    x, y = frame.iloc[:, :15], frame.drop(columns=frame.columns[int(labelled == "column") : 15])
    y = y.iloc[2:].sample(frac=1, random_state=0)
    found = st.detect(x, y)
    assert (found.rank, found.shape[0][0]) == (1, 58)
    assert any(note.endswith(("has them: s0, s1.", "has them: 0, 1.")) for note in found.x.notes)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%b-%y", "year and month"])
def test_dates_are_paired_however_they_are_written(form, frame, tmp_path):
    """X has the last day of each month, and Y the first, from two months later."""
    x = frame.set_axis(pd.date_range("2003", periods=60, freq="ME"))
    dates, y = pd.date_range("2003-03", periods=60, freq="MS"), frame.reset_index(drop=True)
    y = y.assign(Month=dates.month, Year=dates.year) if " " in form else y.assign(Date=dates.strftime(form))
    y.to_csv(tmp_path / "y.csv", sep=";", decimal=",", index=False)
    first, second = as_datasets([x, st.read_table(tmp_path / "y.csv")])
    assert first.values == pytest.approx(frame.to_numpy()[2:])
    assert second.values == pytest.approx(frame.to_numpy()[:-2])


def test_views_that_cannot_be_paired(cli, tmp_path):
    for name, labels in (("x", "vwxyz"), ("other", "abcde"), ("twice", "vvxyz")):
        (tmp_path / name).write_text(lines(",", labels))
    assert "share 0 labels" in cli("detect", tmp_path / "x", tmp_path / "other").err
    assert "Y has 'v' twice" in cli("detect", tmp_path / "x", tmp_path / "twice").err
    assert cli("detect", tmp_path / "x", tmp_path / "other", "--no-labels").status == 0


def test_sparse_and_masked_matrices(frame):
    dense = frame.to_numpy().clip(0)
    assert st.detect(sparse.csr_array(dense)).eigenvalues == pytest.approx(st.detect(dense).eigenvalues)
    assert "4 of 1800" in repr(st.detect(np.ma.masked_array(dense, dense >= np.sort(dense, None)[-4])))
    with pytest.raises(st.InputError, match="select at most"):
        st.detect(sparse.eye_array(10**5))
