import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from rrmzoo.files import read
from solvers import InputError

TABLE = [[0.5, 1.25, 3e-5], [1234.5, 0, 2], [7, 0.125, 4]]
PLAIN = "0.5,1.25,3e-05\n1234.5,0,2\n7,0.125,4\n"
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


def gains(folder, text, problem="single-link", encoding="utf-8", **options):
    (folder / "a.csv").write_bytes(text.encode(encoding))
    return read(folder / "a.csv", problem, noise=1, max_power=1, **options).gain


def labelled(header, labels):
    rows = zip(labels, PLAIN.splitlines(), strict=True)
    return "\n".join([header, *(f"{label},{row}" for label, row in rows)])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8-sig"),
        (PLAIN.replace("\n", "\r\n,,\r\n\r\n"), "ascii"),
        ("Site A, May 2024\n\ng1,g2,g3\n" + PLAIN, "ascii"),
        ("Kanäle;;\nStärke 1;Stärke 2;Stärke 3\n" + GERMAN, "cp1252"),
        ("Noise,1e-13\nRuns,3\ng1,g2,g3\n-,-,-\n" + PLAIN, "ascii"),
        (PLAIN.replace("\n", "\r").replace("e-05", "D-05"), "ascii"),
        ("sep=;\n" + GERMAN, "ascii"),
        (GERMAN.replace("1234", "1.234"), "ascii"),
        (PLAIN.replace("1234.5", '"1,234.5"'), "ascii"),
        (PLAIN.replace(",", "\t"), "utf-16"),
        ("# gains\n" + PLAIN.replace(",", "   "), "ascii"),
        (PLAIN.replace(",", ", "), "ascii"),
        ('"0,5","1,25",3e-05\n"1234,5",0,2\n7,"0,125",4\n', "ascii"),
        ("0,1,2\n" + PLAIN, "ascii"),
        (labelled(",0,1,2", "012"), "ascii"),
        (labelled(",a,b,c", "xyz"), "ascii"),
        (labelled("sample,a,b,c", "123"), "ascii"),
        (labelled(",a,b,c", [""] * 3), "ascii"),
    ],
)
def test_spreadsheet_forms_read_alike(tmp_path, text, encoding):
    assert gains(tmp_path, text, encoding=encoding).tolist() == TABLE


@given(
    arrays.arrays(float, arrays.array_shapes(min_dims=2, max_dims=2), elements=st.floats(0, 1e9)),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ".")]),
    st.sampled_from(["%.3f", "%.6e"]),
)
def test_any_table_comes_back(tmp_path_factory, table, marks, style):
    table = np.hstack([table, table])
    cells = np.char.mod(style, table)
    text = "\n".join(marks[0].join(row) for row in np.char.replace(cells, ".", marks[1]))
    assert np.array_equal(gains(tmp_path_factory.mktemp("csv"), text), cells.astype(float))


def test_a_long_table_keeps_every_digit_and_a_fault_far_down_is_named(tmp_path):
    table = np.random.default_rng(0).lognormal(-20, 9, (6000, 5))
    text = "".join(";".join(map(repr, row)).replace(".", ",") + "\n" for row in table.tolist())
    assert np.array_equal(gains(tmp_path, "a;b;c;d;e\n" + text), table)
    for last, message in (("1;2;3;4\n1;2;3;4;5;6", "line 6001"), ("1.234;2;3;4;5", "thousands")):
        with pytest.raises(InputError, match=message):
            gains(tmp_path, text + last)


@pytest.mark.parametrize("cell", ["{}", '"{}"', " {}"])
@pytest.mark.parametrize("marks", [",.", ";,", ";.", "\t,", " ."])
@pytest.mark.parametrize("digits", [2, 5])
def test_rows_longer_than_the_dialects_sample(tmp_path, marks, cell, digits):
    table = np.random.default_rng(digits).exponential(size=(2, 700)).round(digits)
    rows = [[cell.format(value).replace(".", marks[1]) for value in row] for row in table]
    assert np.array_equal(gains(tmp_path, "\n".join(map(marks[0].join, rows))), table)


def test_a_table_far_to_the_right(tmp_path):
    text = "".join("," * 100 + line for line in PLAIN.splitlines(keepends=True))
    assert gains(tmp_path, text).tolist() == TABLE


def test_a_title_does_not_set_the_delimiter(tmp_path):
    assert gains(tmp_path, "Site A, run 3\n1,5;2,5\n").tolist() == [[1.5, 2.5]]


def test_complex_cells_and_whole_numbers(tmp_path):
    assert gains(tmp_path, "3+4i,(0+2j)\n1,-1-1i\n").tolist() == [[25, 4], [1, 2]]
    assert gains(tmp_path, "3 + 4i,0 - 2i\n").tolist() == [[25, 4]]
    assert gains(tmp_path, "0,1,2\n3,4,5\n").tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_square_table_is_one_sample_unless_it_may_be_rows(tmp_path):
    assert gains(tmp_path, PLAIN, "interference").tolist() == TABLE
    four = "1.5,2,3,4\n" * 4
    with pytest.raises(InputError, match=r"--shape 2,2.*--axes rx,tx"):
        gains(tmp_path, four, "interference")
    assert gains(tmp_path, four, "interference", shape="2,2").shape == (4, 2, 2)
    assert gains(tmp_path, four, "interference", axes="rx,tx").shape == (4, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "1,2\n", "ragged: line 4"),
        (PLAIN.replace("0.5", "#DIV/0!"), "line 1 .*#DIV/0!"),
        (PLAIN.replace("0.5", "about 0.5"), "line 1 .*about"),
        (PLAIN.replace("0.5", ""), "line 1 .*empty cell"),
        (PLAIN.replace("1.25", ""), "line 1 .*empty cell"),
        ("a,b,c,d\n" + PLAIN.replace("\n", ",\n"), "line 2 .*empty cell"),
        (PLAIN.replace("1234.5", '"1,234"'), "line 2 .*thousands"),
        (GERMAN.replace("1234,5", "1.234"), "line 2 .*thousands"),
        ("gain\n0,53\n1,07\n", "decimal comma or two numbers"),
        ("a,b,c\nlost,lost,3\n" + PLAIN, "line 2 .*lost"),
        ("NA,NA,NA\n" + PLAIN, "line 1 .*NA"),
        (PLAIN + "1,2,3,4\n", "ragged: line 4"),
        ("".join(map(chr, range(128))), "not text"),
        ("a,b,c\n", "no row of numbers"),
    ],
)
def test_damaged_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        gains(tmp_path, text)


def test_one_column_with_short_decimal_commas_is_never_taken_for_two(tmp_path):
    (path := tmp_path / "loss.csv").write_text("80,5\n91,25\n77,5\n")
    options = {"noise": 1e-13, "max_power": 1, "values": "loss-db"}
    with pytest.raises(InputError, match=r"decimal comma.*--columns 0:2"):
        read(path, "single-link", **options)
    assert read(path, "single-link", columns="0:2", **options).gain[0, 0] == pytest.approx(1e-8)
