from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rrmzoo.files import read
from solvers import InputError

LIMITS = {"noise": 1e-13, "max_power": 0.2}
RNG = np.random.default_rng(0)
BAND, LINKS = RNG.exponential(1e-10, (10, 3)), RNG.exponential(1e-10, (4, 2, 2))
COUNTS = np.arange(10)


def save(header, *columns, path="t.csv", delimiter=","):
    parts = [np.asarray(column, object).reshape(len(column), -1) for column in columns]
    rows = [delimiter.join(map(str, row)) for row in np.hstack(parts)]
    Path(path).write_text("\n".join([header, *rows]))
    return path


def problem(header, *columns, kind="single-link", **options):
    return read(save(header, *columns), kind, **LIMITS | options)


def long_columns(array, first=0):
    return *(np.indices(array.shape).reshape(array.ndim, -1) + first), array.ravel()


@pytest.mark.parametrize(
    "header", ["sc0,sc1,sc2", "G 1,g2,G3", "f-1,f0,f1", "link A,link B,link C", "# h1,h2,h3", ""]
)
def test_names_of_one_pattern_are_the_gains(header):
    assert np.array_equal(problem(header, BAND).gain, BAND)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("sample,g0,g1,g2", COUNTS + 1),
        ("Unnamed: 0,g0,g1,g2", COUNTS * 7),
        ("g0,g1,g2", [f'"{n}"' for n in COUNTS]),
        ("# run,g0,g1,g2", COUNTS),
    ],
)
def test_the_header_marks_row_labels(header, labels):
    assert np.array_equal(problem(header, labels, BAND).gain, BAND)


@pytest.mark.parametrize(
    ("header", "other"),
    [
        ("time,g0,g1,g2", COUNTS / 10),
        ("w,x,y,g", COUNTS + 5),
        ("site,g0,g1,g2", ["north"] * 10),
        ("time,gains,,", COUNTS / 10),
        ("g0,g1", COUNTS / 10),
        ("g0,g1,g2", COUNTS / 10),
        ("# id,g0,g1,g2", COUNTS + 100),
        ("id,g0,g1,g2\n-,W/W,W/W,W/W", COUNTS + 100),
    ],
)
def test_mixed_names_are_listed(header, other):
    with pytest.raises(InputError, match=rf"{header.strip('# ').split(',')[0]}.*--columns"):
        problem(header, other, BAND)
    assert np.array_equal(problem(header, other, BAND, columns="1:").gain, BAND)


def test_an_odd_name_at_the_end_of_a_long_header_is_listed():
    with pytest.raises(InputError, match="label"):
        problem(",".join([*(f"sc{n}" for n in range(30)), "label"]), np.tile(BAND, 10), COUNTS)


@pytest.mark.parametrize(
    "columns", ["G*", "g1,G2, g3", ["g1", 2, "3:4"], "1:4", "-4:-1", (1, 2, 3)]
)
def test_columns_by_name_pattern_and_position(columns):
    times, notes = [f"2024-01-01 10:0{n}" for n in COUNTS], ['"a, b"', ""] * 5
    read_back = problem("when,g1,g2,g3,note", times, BAND, notes, columns=columns)
    assert np.array_equal(read_back.gain, BAND)


@pytest.mark.parametrize(
    ("columns", "message"),
    [("x*", "no column.*0, 1, 2"), ("1:9", "no column"), ("1:3,2:4", "each once"), ("1", "both")],
)
def test_bad_columns(columns, message):
    with pytest.raises(InputError, match=message):
        problem(",0,1,2", COUNTS, BAND, columns=columns)


def test_keywords_come_from_columns_in_their_units():
    weights, header = RNG.random((4, 2)), "h11,h12,h21,h22,w1,w2,P (dBm)"
    keywords = {"weights": "@w*", "max_power": "@P (dBm)"}
    links = problem(
        header, LINKS, weights, [0, 10, 20, 30], kind="interference", shape="2,2", **keywords
    )
    assert np.array_equal(links.gain, LINKS)
    assert np.array_equal(links.weights, weights)
    np.testing.assert_allclose(links.max_power, [[1e-3], [1e-2], [0.1], [1]])
    one = problem(
        ",tx1,tx2,weight", ["a", "b"], LINKS[0], [3, 4], kind="interference", weights="@weight"
    )
    assert one.weights.tolist() == [3, 4]


def test_a_keywords_pattern_must_run_in_the_gains_order():
    table = ("g1,g2,g3,n3,n2,n1", BAND, np.tile([3, 2, 1], (10, 1)))
    with pytest.raises(InputError, match="n3, n2, n1 are out of order"):
        problem(*table, noise="@n*")
    assert problem(*table, noise="@n1,n2,n3").noise[0].tolist() == [1, 2, 3]


def test_columns_of_a_matrix_in_any_format():
    np.save("t.npy", np.c_[BAND, COUNTS + 1])
    band = read("t.npy", "single-link", columns=":3", noise=1e-13, max_power="@3")
    assert np.array_equal(band.gain, BAND)
    assert np.array_equal(band.max_power, COUNTS + 1)


@pytest.mark.parametrize("other", [COUNTS, COUNTS % 2, COUNTS * 0.25 + 7])
def test_without_a_header_no_column_is_dropped_or_taken_on_trust(other):
    with pytest.raises(InputError, match=r"column 3 .*--columns"):
        problem("", BAND, other)
    assert problem("", BAND, other, columns="0:4").shape == (10, 4)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n0.5,1.5,2.5",
        "0,1\n-93,-80",
        "-2,-1,1,2\n1e-9,1,2,1",
        "1,2\n1e-9,3e-9",
        "2.4,2.5,2.6,2.7,2.8\n1,8,2,9,30",
    ],
)
def test_a_first_row_that_may_be_a_header(text):
    Path("t.csv").write_text(text)
    options = {"values": "db", "noise": 1, "max_power": 1}
    with pytest.raises(InputError, match="--header yes"):
        read("t.csv", "single-link", **options)
    assert len(read("t.csv", "single-link", header=True, **options)) == 1
    assert len(read("t.csv", "single-link", header=False, **options)) == 2


@pytest.mark.parametrize(
    ("header", "order"),
    [("re0,im0,re1,im1", [0, 1, 2, 3]), ("h1Imag,h2Imag,h1Real,h2Real", [1, 3, 0, 2])],
)
def test_real_and_imaginary_columns(header, order):
    parts = RNG.normal(0, 1e-5, (5, 2, 2))
    rows, expected = parts.reshape(5, 4), np.square(parts).sum(axis=-1)
    np.testing.assert_allclose(problem(header, rows[:, order]).gain, expected)
    np.testing.assert_allclose(problem("", rows, axes="sample,subcarrier,complex").gain, expected)


@pytest.mark.parametrize("header", ["h11,h21,h12,h22", "tx1_rx1,tx1_rx2,tx2_rx1,tx2_rx2"])
def test_names_that_contradict_c_order(header):
    with pytest.raises(InputError, match="--axes"):
        problem(header, LINKS[:3].mT, kind="interference")
    links = problem(header, LINKS[:3].mT, kind="interference", axes="sample,tx,rx")
    assert np.array_equal(links.gain, LINKS[:3])


def test_a_matrix_with_a_receiver_a_column():
    with pytest.raises(InputError, match="--axes"):
        problem(",Rx 1,Rx 2", ["Tx 1", "Tx 2"], LINKS[0].T, kind="interference")


def test_a_name_that_says_db():
    for header in ("snr1_dB,snr2_dB,snr3_dB", "g1,g2,g3\ndB,dB,dB"):
        with pytest.raises(InputError, match="--values db"):
            problem(header, np.full((2, 3), 20), noise=1)
        assert (problem(header, np.full((2, 3), 20), noise=1, values="db").gain == 100).all()


@given(st.permutations(range(5)), st.integers(0, 1), st.randoms(use_true_random=False))
def test_a_long_table_in_any_order(tmp_path_factory, order, first, random):
    gain = np.random.default_rng(0).exponential(1e-10, (2, 3, 2, 4))
    names = np.array(["Sample", "UE_id", "station", "SubCarrier", "gain"])
    rows = random.sample(range(gain.size), gain.size)
    columns = [long_columns(gain, first)[n][rows] for n in order]
    path = save(",".join(names[order]), *columns, path=tmp_path_factory.mktemp("long") / "t.csv")
    assert np.array_equal(read(path, "multicell", **LIMITS).gain, gain)


def test_long_tables_of_other_forms():
    sample, rx, tx, gain = long_columns(LINKS)
    options = {"kind": "interference"}
    assert np.array_equal(problem("rx,tx,g", *long_columns(LINKS[0]), **options).gain, LINKS[0])
    half = problem("sample,tx,g1,g2", sample[::2], rx[::2], LINKS.mT.reshape(8, 2), **options)
    assert np.array_equal(half.gain, LINKS)
    parts = problem("sample,rx,tx,re,im", sample, rx, tx, 3 * gain, -4 * gain, **options)
    np.testing.assert_allclose(parts.gain, 25 * LINKS**2)
    beside = ("sample,rx,tx,gain,w,metres", sample, rx, tx, gain, rx + sample, gain + 50)
    with pytest.raises(InputError, match="gain, w, metres"):
        problem(*beside, **options)
    weighted = problem(*beside, columns="gain", weights="@w", **options)
    assert weighted.weights.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]
    with pytest.raises(InputError, match="one value for each rx"):
        problem(*beside, columns="gain", weights="@metres", **options)
    with pytest.raises(InputError, match="sample,rx,tx,gain"):
        problem("", sample, rx, tx, gain, **options)
    with pytest.raises(InputError, match="count sample, rx, tx"):
        problem("s,i,j,gain", sample, rx, tx, gain, columns="gain", **options)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.r_[:5, 6:16], "no row for sample=2, rx=1, tx=2"),
        (np.r_[:15], "no row for sample=4, rx=2, tx=2"),
        (np.r_[:4, 8:16], "no row for sample=2, rx=1, tx=1"),
        (np.r_[:15, 3], "repeats the row for sample=1, rx=2, tx=2"),
        (np.r_[4:16], "from 0 or 1"),
    ],
)
def test_a_long_table_has_each_entry_once(rows, message):
    columns = [column[rows] for column in long_columns(LINKS, 1)]
    with pytest.raises(InputError, match=message):
        problem("sample,rx,tx,gain", *columns, kind="interference")


def test_a_row_of_totals_is_no_sample():
    with pytest.raises(InputError, match=r"line 11 .*sums up"):
        problem("id,g0,g1,g2", [*range(9), "Total"], BAND, columns="g*")


@pytest.mark.parametrize(("suffix", "delimiter"), [("txt", "   "), ("DAT", " "), ("tsv", "\t")])
def test_other_text_files(suffix, delimiter):
    header = "% measured in 2024\n" + delimiter.join(["% t (s)", "g 1", "g 2", "g 3"])
    path = save(header, COUNTS / 10, BAND, path=f"t.{suffix}", delimiter=delimiter)
    assert np.array_equal(read(path, "single-link", columns="g*", **LIMITS).gain, BAND)


def test_a_workbook():
    book, rows = openpyxl.Workbook(), [[1.234, 2e-10], [3, "4,5"]]
    book.active.append(["Notes only"])
    sheet = book.create_sheet("gains")
    for row in [["Site A"], [], [None, "sc1", "sc2"], *([None, *row] for row in rows)]:
        sheet.append(row)
    book.save("t.xlsx")
    options = {"problem": "single-link", "noise": 1, "max_power": 1}
    assert read("t.xlsx", **options).gain.tolist() == [[1.234, 2e-10], [3, 4.5]]
    book.create_sheet("noise").append([5, 7])
    book.save("t.xlsx")
    assert read("t.xlsx", **options | {"noise": "@noise"}).noise.tolist() == [[5, 7]]
    with pytest.raises(InputError, match=r"gains.*noise.*--key"):
        read("t.xlsx", **options)
    sheet["C5"] = "#DIV/0!"
    book.save("t.xlsx")
    with pytest.raises(InputError, match="line 5 of sheet 'gains' has '#DIV/0!'"):
        read("t.xlsx", key="gains", **options)
