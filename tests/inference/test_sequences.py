import gzip
import io

import numpy as np
import pandas as pd
import pytest

from catalog.errors import InputError, LimitError
from catalog.formats.sequences import read_sequences, sequences_text


def spelled(data):
    return [" ".join(data.alphabet[i] for i in trial) for trial in data.trials]


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"01101",
        b"\xef\xbb\xbf01101\r\n\r\n",
        b"0 1  1 0 1 \n",
        b"0,1, 1,0,1,\n",
        b"sep=;\n0;1;1;0E+00;1",
        b"0\t1\t1\t0\t1",
        b'"0","1","1","0","1"',
        b"0\n1\n1\n0\n1\n",
        b"0\r1\r1\r0\r1\r\r",
        b"0,\n1,\n1,\n0,\n1,\n",
        b"0.0e+00\n1.0e+00\n1.0e+00\n0.0e+00\n1.0e+00\n",
        b"# made on Monday\n01101",
        b"observed symbol\n0\n1\n1\n0\n1\n",
        b",symbol\n0,0\n1,1\n2,1\n3,0\n4,1\n",
        b"[0, 1, 1,\n 0, 1]",
        b"['0' '1' '1' '0' '1']",
        b",0\n0,0\n1,1\n2,1\n3,0\n4,1\n",
        b'"x"\n"1" 0\n"2" 1\n"3" 1\n"4" 0\n"5" 1\n',
        b"x <- c(0, 1, 1,\n 0, 1)",
        b"[1] 0 1 1\n[4] 0 1\nLevels: 0 1\n",
        b"seq = [0 1 1 0 1];",
        b"seq =\n\n  Columns 1 through 3\n\n   0   1   1\n\n  Columns 4 through 5\n\n   0   1\n",
        npy([0, 1, 1, 0, 1]),
        npy([0.0, 1, 1, 0, 1]),
        npy(np.array([[0], [1], [1], [0], [1]], dtype=bool)),
    ],
)
def test_every_spelling_of_one_trial(content):
    assert spelled(read_sequences(content)) == ["0 1 1 0 1"]


@pytest.mark.parametrize(
    ("content", "trials"),
    [
        (b"0110\n101\n", ["0 1 1 0", "1 0 1"]),
        (b"0 1 1 0\n1 0\n", ["0 1 1 0", "1 0"]),
        (b"0,1,1,0\n1,0,,\n", ["0 1 1 0", "1 0"]),
        (b"x = [0 1 1; 1 0 0];", ["0 1 1", "1 0 0"]),
        (b"[[0, 1, 1], [1]]", ["0 1 1", "1"]),
        (npy([[0, 1, 1], [1, 0, 0]]), ["0 1 1", "1 0 0"]),
        (b"up\ndown\nup\n", ["up down up"]),
        (b"10\n2\n31\n2\n", ["10 2 31 2"]),
        (b"-1\n1\n-1\n", ["-1 1 -1"]),
        (b"0 00 0", ["0 00 0"]),
        ("↑↓↑".encode(), ["↑ ↓ ↑"]),
    ],
)
def test_trials_and_longer_symbols(content, trials):
    data = read_sequences(content)
    assert spelled(data) == trials
    assert spelled(read_sequences(sequences_text(data).encode(), lines="trials")) == trials


@pytest.mark.parametrize(
    ("content", "option", "value", "trials"),
    [
        (b"01\n10\n01\n", "separator", "line", ["01 10 01"]),
        (b"01\n10\n01\n", "separator", "none", ["0 1", "1 0", "0 1"]),
        (b"symbol\n", "lines", "trials", ["s y m b o l"]),
        (b"time,coin\r\n", "lines", "trials", ["time coin"]),
        (b"01101 10110", "separator", "none", ["0 1 1 0 1 1 0 1 1 0"]),
        (b"time,coin\n1,H\n2,T\n", "column", "coin", ["H T"]),
        (b"Tosses\n\ntime;Coin\n1;H\n;\n2;T\n", "column", "coin", ["H T"]),
        (b'x,note\n0,"two\nlines"\n1,one\n', "column", "x", ["0 1"]),
        (b"1,0\n2,1\n3,1\n", "column", 2, ["0 1 1"]),
        (b"1,0\n0,1\n1,1\n", "lines", "trials", ["1 0", "0 1", "1 1"]),
        (b"0011\n0101\n0110\n111\n", "lines", "joined", [" ".join("001101010110111")]),
        (b"move\n" + b"up\ndown\n" * 15, "column", "move", [" ".join(["up down"] * 15)]),
        (b"move\n" + b"up\ndown\nNA\n" * 15, "column", "move", ["up down"] * 15),
        (b'"t" "x"\n"1" 5 a\n"2" 6 b\n"3" 7 b\n"4" 8 a\n', "column", "x", ["a b b a"]),
        (b"0,1,2,3,4\n1,1,0,1,0\n", "lines", "trials", ["1 1 0 1 0"]),
        (npy([[7, 0], [8, 1], [9, 1]]), "column", "2", ["0 1 1"]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, option, value, trials):
    with pytest.raises(InputError, match=f"--{option}"):
        read_sequences(content)
    assert spelled(read_sequences(content, **{option: value})) == trials


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b" \n", {}, "no symbols"),
        (b"Monday\n" + b"0,1," * 9, {}, "'Monday', is stray text"),
        (b"x\n0\n#DIV/0!\n1\n", {}, "symbol 2, .* a computation that failed"),
        (b"EU\nNA\nAS\n" * 9, {}, "symbol 2, 'NA', may be a symbol or a missing value"),
        (b"Mild None Severe None", {}, "'None', may be a symbol"),
        (b"NA NA", {}, "no symbols"),
        (b't,x\n1,0\n2,"1\n0"\n', {"column": "x"}, "symbol 2, .* holds a line break"),
        (b'x\n0\n"1\n0"\n1\n', {}, "not closed on its line"),
        (b'x\n0\n"1\n0"\n1\n', {"column": "x"}, "not closed on its line"),
        (b'x,note\n0,"odd\n1,\n1,\n', {"column": "x"}, "never closed"),
        (b"t,x\n1,0\n", {"column": "y"}, "takes 't', 'x'"),
        ("0110".encode("utf-16"), {}, "UTF-8"),
        (npy(np.array([{}, 1], dtype=object)), {}, "not a NumPy array"),
        (npy(np.zeros((2, 2, 2))), {}, "one trial in each row"),
        (b"01", {"separator": "dash"}, "one of comma"),
    ],
)
def test_bad_data_are_refused_with_the_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read_sequences(content, **options)


def test_measurements_are_not_symbols():
    with pytest.raises(LimitError, match="bins"):
        read_sequences(np.linspace(0, 1, 5_000), cut="none")


def test_python_objects():
    assert spelled(read_sequences(["up", "down"])) == ["up down"]
    assert spelled(read_sequences([[0, 1], [], (1,)])) == ["0 1", "1"]
    assert spelled(read_sequences([np.array([2, 10]), np.array([2])])) == ["2 10", "2"]
    assert spelled(read_sequences(["Up", None, "Down"])) == ["Up", "Down"]
    assert spelled(read_sequences(np.ma.masked_equal([0, 1, 9, 1], 9))) == ["0 1", "1"]
    assert spelled(read_sequences(["0110", "1011"])) == ["0 1 1 0", "1 0 1 1"]


@pytest.mark.parametrize(
    ("content", "options", "trials", "note"),
    [
        (gzip.compress(b">a b\nAC\ngt\n>c\nTNNA\n"), {}, ["A C G T", "T", "A"], "unknown base"),
        (b"@r1\nACG\n+\nII@\n@r2\nTT\n+\n@I\n", {}, ["A C G", "T T"], "FASTQ"),
        (b"2 2\n1 3 0 1 1\n1 2 1 0\n", {}, ["0 1 1", "1 0"], "Abbadingo"),
        (b'"x"\n' + b'"a"\n"b"\n' * 15, {}, [" ".join("ab" * 15)], "'x' for a heading"),
        (b"0\n1\n\n1\n0\n", {}, ["0 1", "1 0"], "1 cell is blank"),
        (b'x\r\n0.0\r\n""\r\n1.0\r\n', {}, ["0", "1"], "blank"),
        (b"x;\n0;\n;\n1;\n1;\n", {}, ["0", "1 1"], "blank"),
        (b"t,x\n1,0\n2,\n3,1\n", {"column": "x"}, ["0", "1"], "blank"),
        (b",x\n0,0\n1,\n2,1\n", {}, ["0", "1"], "blank"),
        (b"0\n\n1\n\n1\n\n0\n\n", {}, ["0 1 1 0"], "after each symbol"),
        (b"t,x\n0,a\n1,b\n2,b\n0,a\n1,a\n2,b\n", {"column": "x"}, ["a b b", "a a b"], "by 't'"),
        (b"id,x\n" + b"p,0\nq,1\n" * 3, {"column": "x"}, ["0 0 0", "1 1 1"], "by 'id'"),
        (b"cat,x\n" + b"p,0\n" * 4 + b"q,1\n" * 4, {"column": "x"}, ["0 0 0 0", "1 1 1 1"], "cat"),
        (b"Day one\n\nx\n" + b"a\nb\n" * 15, {}, [" ".join("ab" * 15)], "line 'Day one'"),
        (b"t,x\n1,0\n2,1\nTotal,1\n", {"column": "x"}, ["0 1"], "line 'Total 1'"),
        (b"x\nNaN\n0\n1\nNA\nNA\n1\n", {}, ["0 1", "1"], "3 cells are NA or NaN"),
        (b'"x"\n' + b'"a"\n"b"\nNA\n' * 15, {}, ["a b"] * 15, "15 cells are NA"),
        (b"t,x\n1,up\n2,NA\n3,down\n", {"column": "x"}, ["up", "down"], "1 cell is NA"),
        (b"State\n" + b"up\ndown\nNA\n" * 15, {}, ["up down"] * 15, "'State' for a heading"),
        (b"0,1,,1", {}, ["0 1", "1"], "blank"),
        (npy([[0, 1, np.nan], [np.nan, 1, 1]]), {}, ["0 1", "1 1"], "2 cells are nan"),
        (b">a\n" + b"ACGT" * 3 + b"R--GA\n", {}, [" ".join("ACGT" * 3), "G A"], "R (1), - (2)"),
        (b">protein\nMKNAC\n", {}, ["M K N A C"], "FASTA"),
        (b"0\n" + b"a\nb\n" * 15, {}, [" ".join("ab" * 15)], "'0' for a heading"),
        (b"0,1,2,3,4\n1,1,0,1,0\n", {"lines": "trials"}, ["1 1 0 1 0"], "for a heading"),
        (b"id,t1,t2,t3,t4\n7,a,b,b,a\n", {"lines": "trials"}, ["a b b a"], "trials' names"),
        (b"time,x\n3,a\n2,b\n1,b\n", {"column": "x"}, ["b b a"], "in order of 'time'"),
        (b"aAabaa", {}, ["a A a b a a"], "only case or spaces"),
        (b"a A a b", {}, ["a A a b"], "only case or spaces"),
        (b"left Left left down", {}, ["left left left down"], "read 'Left' as 'left'"),
    ],
)  # fmt: skip
def test_whatever_shapes_the_trials_is_noted(content, options, trials, note):
    data = read_sequences(content, **options)
    assert spelled(data) == trials
    assert note in " ".join(data.notes)


def test_columns_that_part_no_trials():
    numbered = b"trial,reward,x\n1,0,a\n2,1,b\n3,1,b\n4,0,a\n"
    assert spelled(read_sequences(numbered, column="x")) == ["a b b a"]
    two = b"id,x\n" + b"p,0\n" * 3 + b"q,1\n" * 3
    assert spelled(read_sequences(two, column="x", lines="joined")) == ["0 0 0 1 1 1"]


def test_prints_and_sheets():
    printed = [b"array([0, 1, 1, 0], dtype=int8)", b" [1] 0 1 1\n [4] 0\n"]
    pd.DataFrame({"x": [0, 1, 1, 0]}).to_excel(file := io.BytesIO())
    for content in (*printed, file.getvalue()):
        assert spelled(read_sequences(content)) == ["0 1 1 0"]
    assert spelled(read_sequences(pd.Series([0, 1, None, 1]))) == ["0 1", "1"]
    assert read_sequences("e\u0301a\xe9".encode()).alphabet == ("a", "\xe9")
    for cut in (repr(np.zeros(2_000)), str(np.zeros((50, 50))), repr(pd.Series(range(99)))):
        with pytest.raises(InputError, match="cut short"):
            read_sequences(cut.encode())


@pytest.mark.parametrize("title", ["Mouse 3, second day\n", "Recording of Monday\n\n"])
@pytest.mark.parametrize(("mark", "column"), [(" ", None), (",", None), ("\n", "choice")])
def test_a_title_is_no_data(title, mark, column):
    symbols = ["left", "right", "right"] * 20
    text = title + (f"{column}\n" if column else "") + mark.join(symbols)
    assert spelled(read_sequences(text.encode(), column=column)) == [" ".join(symbols)]


def test_a_short_first_trial_is_no_title():
    text = "left right\n" + "left right right " * 20
    assert len(read_sequences(text.encode()).trials) == 2
