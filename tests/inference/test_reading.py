import numpy as np
import pytest

import spiketheory as st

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
    "trailing separator": lines(",").replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(form, tmp_path):
    (path := tmp_path / "data.txt").write_bytes(FORMS[form].encode())
    assert np.array_equal(st.read_table(path).values, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(",").replace("5.25", ""), "line 2, column 2: the value is missing"),
        (lines(",").replace("1.5", "#DIV/0!"), "line 1, column 1: '#DIV/0!'"),
        (lines(",").replace("8", "eight"), "line 3, column 2: 'eight'"),
        (lines(",").replace(",11", ""), "line 4 has 2 cells"),
        (lines(";").replace("13", "13,000"), "line 5, column 1: .* thousands"),
        (lines(",").replace("\n", ",yes\n"), "column 4 is text"),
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


def test_views_in_different_orders(cli, tmp_path):
    (tmp_path / "x.csv").write_text(lines(",", "vwxyz"))
    (tmp_path / "y.csv").write_text(lines(",", "vxwyz"))
    run = cli("detect", tmp_path / "x.csv", tmp_path / "y.csv")
    assert run.status == 2
    assert "row 2 is 'w'" in run.err
