"""Data as people type or save them give the trials of the clean file, or a question that works."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from machines import EVEN

from catalog.errors import InputError
from catalog.formats.options import data_options
from catalog.formats.sequences import read_sequences
from catalog.service.observations import data_items, read_data

from .samples import walk

BITS = walk(EVEN, 1_200)
TRIALS = [BITS[i : i + 40] for i in range(0, 1_200, 40)]


def spelled(data):
    return [[data.alphabet[i] for i in trial] for trial in data.trials]


def read(text, **options):
    return spelled(read_sequences(text.encode(), **options))


def named(bits, names="01"):
    return [names[int(bit)] for bit in bits]


def lines(rows, mark=","):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def by(text, name, **options):
    found = read_data(data_items([text.encode()]), data_options(options, name))
    return {each.labels[name]: spelled(each.sequences) for each in found}


@pytest.mark.parametrize("mark", ["|", " | ", "-", "->", " -> ", " > ", "/", "→", "\uff0c", "、"])
@pytest.mark.parametrize(
    "names", ["01", "左右", ("rest", "run"), ("rest", "wheel running"), ("☀️", "🌧️")]
)
@pytest.mark.parametrize("words", [[BITS], TRIALS], ids=["one", "many"])
def test_punctuation_between_all_symbols_is_a_separator(mark, names, words):
    trials = [named(word, names) for word in words]
    assert read(lines(trials, mark)) == trials


@pytest.mark.parametrize("names", [("-1", "1"), "+-", ("0.5", "0.25"), ("go", "no-go")])
def test_separated_symbols_may_hold_punctuation(names):
    assert read("|".join(named(BITS, names)) + "|") == [named(BITS, names)]


@pytest.mark.parametrize(
    ("mark", "symbols"),
    [
        ("", ".-/-.../-.-./-../." * 9),
        ("", "ACGT-TTGA-C-GGATC-AT-CCGTA"),
        ("", "A-C-G-TTTGACCATG"),
        ("", "+-+-+-+-"),
        ("", "x-x-x-x-x"),
        ("", named(BITS, ("x", "x-"))),
        ("", "to-be-or-not-to-be-that-is-the-question"),
        (" ", named(BITS, "+-")),
        (" ", ["0", *named(BITS, ("-1", "-2"))]),
        (" ", named(BITS, ("C#", "F#"))),
        (" ", ["no-go", "left"] * 30),
        (" ", named(BITS, ("0|1", "1|0"))),
    ],
)
def test_punctuation_that_is_data_stays(mark, symbols):
    text = mark.join(symbols)
    assert read(text) == [list(symbols) if mark else list(text)]


@pytest.mark.parametrize(("mark", "names"), [(" - ", ("go", "no-go")), (" / ", ("A/T", "G/C"))])
def test_a_mark_between_spaces_leaves_labels_whole(mark, names):
    trials = [named(trial, names) for trial in TRIALS]
    assert read(lines(trials, mark)) == trials


def test_the_advice_on_punctuation_works():
    assert read("a-b-b-a", separator="none") == [list("a-b-b-a")]
    text = lines([word[:4] for word in TRIALS], "|")
    with pytest.raises(InputError, match=r"--separator line or --lines trials"):
        read(text)
    assert read(text, lines="trials") == [list(word[:4]) for word in TRIALS]
    assert read(text, column=2) == [[word[1] for word in TRIALS]]


@pytest.mark.parametrize("names", [("☀️", "🌧️"), ("👍🏽", "👍"), ("🇩🇪", "🇩🇰"), ("👩‍🔬", "1️⃣")])
def test_an_emoji_is_one_symbol(names):
    assert read("".join(named(BITS, names))) == [named(BITS, names)]


def test_a_plus_sign_makes_no_new_symbol():
    signed, plain = named(BITS, ("-1", "+1")), named(BITS, ("-1", "1"))
    assert read("\n".join(signed + plain)) == [plain + plain]
    assert read("\n".join(signed)) == [signed]


@pytest.mark.parametrize(
    "names", [("rest", "wheel running"), ("turn left", "turn right"), ("turn-to-the-left", "go-on")]
)
def test_labels_of_several_words_stay_whole(names):
    labels = named(BITS, names)
    assert read("\n".join(["what it did", *labels]), column="what it did") == [labels]
    assert read("\n".join(["behavior", *labels]), column="behavior") == [labels]
    if names[0] == "turn left":
        with pytest.raises(InputError, match="--separator line"):
            read("\n".join(labels))
    else:
        assert read("\n".join(labels)) == [labels]


def test_short_trials_of_words_are_no_labels():
    trials = [named(word[: 1 + i % 3], ("up", "down")) for i, word in enumerate(TRIALS)]
    assert read(lines(trials, " ")) == trials
    text = "grooming\nface grooming\nface\n" * 9
    with pytest.raises(InputError, match="--separator line or --separator space"):
        read(text)
    assert read(text, separator="line") == [text.splitlines()]
    assert read(text, separator="space") == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n1.5\n\n\n0.5 2.5\n\n", ["000", "010", "000", "000", "101", "000"]),
        ("0.5,1.5,2.5\r\n,,\r\n1.5,,\r\n0.5,,\r\n", ["111", "000", "010", "100"]),
        ("[[0.5, 2.5], [], [1.5], [0.5]]", ["101", "000", "010", "100"]),
        ("1.5\n\n0.5 2.5\n", ["010", "000", "101"]),
        ("1.5\n0.5 2.5\n\n", ["010", "101"]),
        ("1.5\n\n0.5 2.5\n\n0.5\n\n2.5\n\n", ["010", "101", "100", "001"]),
    ],
)
def test_a_blank_line_of_a_raster_is_a_trial_without_events(text, words):
    assert read(text, bin="0:3:1") == list(map(list, words))


@pytest.mark.parametrize("options", [["--json"], ["--json", "--count", 3], ["--count", 3]])
def test_samples_are_read_as_they_are_written(cli, tmp_path, options):
    sample = ["sample", "A A up 1/2; A B down 1/2; B A up 1", "--length", 50, "--seed", 1]
    if "--json" in options:
        document = cli(*sample, *options)
        content = json.dumps(document).encode()
    else:
        cli(*sample, *options, "--beliefs", "-o", "x.npz")
        content = (tmp_path / "x.npz").read_bytes()
    printed = cli(*sample, *(each for each in options if each != "--json")).stdout
    assert spelled(read_sequences(content)) == [line.split() for line in printed.splitlines()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tokens": [[0, 2]], "symbols": ["a", "b"]}', "indices into its 2"),
        ('{"tokens": [[0, 1], [0]], "symbols": ["a", "b"]}', "wrong form"),
        ('{"tokens": [[0, 1', "cut short"),
        ('{"edges": [], "symbols": ["a", "b"]}', "not a sample"),
    ],
)
def test_other_json_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("spelling", ["{:,.1f}", "{:,.0f}", '"{:,.1f}"'])
@pytest.mark.parametrize(("heading", "column"), [("", None), ("mass\n", None), ("mass\n", "mass")])
def test_commas_may_mark_thousands(spelling, heading, column):
    values = [700 + 500 * int(bit) + i % 200 for i, bit in enumerate(BITS)]
    text = heading + "\n".join(map(spelling.format, values))
    assert read(text, cut=1_000, column=column) == [list(BITS)]


def test_commas_that_may_part_numbers_are_asked_about():
    with pytest.raises(InputError, match=r"'1,257\.3' could be part of a number"):
        read("1,257.3\n2,100.5\n", cut=2_000)
    assert read("1,257.3\n2,100.5\n", cut=2_000, separator="line") == [["0", "1"]]
    assert read("x\n1,257.3\n2,100.5\n", cut=2_000, column="x") == [["0", "1"]]
    with pytest.raises(InputError, match="--lines trials"):
        read("100,200,300\n200\n", bin="100:400:100")
    assert read("100,200,300\n200\n", bin="100:400:100", lines="trials") == [
        list("111"),
        list("010"),
    ]


def test_a_row_of_units_is_no_data():
    rows = list(enumerate(named(BITS, ("rest", "run"))))
    table = lines([("time", "state"), ("s", "label"), *rows])
    assert read(table, column="state") == [[state for _, state in rows]]
    table = lines([("delay", "state"), ("unknown", "run"), *rows])
    assert read(table, column="state") == [["run", *(state for _, state in rows)]]


@pytest.mark.parametrize("options", [{}, {"lines": "trials"}, {"cut": 0.5}])
@pytest.mark.parametrize("first", [0, 1, 101])
def test_the_number_that_starts_each_row_is_no_symbol(options, first):
    rows = [(i, *word) for i, word in enumerate(TRIALS, first)]
    assert read(lines(rows), **options) == list(map(list, TRIALS))


def test_trials_may_start_with_names_or_with_each_symbol():
    rows = [(f"mouse{i}:", *word) for i, word in enumerate(TRIALS)]
    assert read(lines(rows, " ")) == list(map(list, TRIALS))
    trials = [list(("01234" * 20)[i:]) for i in range(5)]
    assert read(lines(trials)) == trials


@pytest.mark.parametrize(("inner", "outer"), [(",", ";"), (" ", "; "), ("", ","), ("-", ";")])
def test_each_field_may_be_a_trial(inner, outer):
    assert read(outer.join(map(inner.join, TRIALS))) == list(map(list, TRIALS))


@pytest.mark.parametrize(
    ("mark", "names"), [("", "01"), ("", "LR"), (",", "01"), (" ", "LR"), ("-", ("rest", "run"))]
)
def test_each_cell_may_be_a_trial(mark, names):
    trials = [named(word, names) for word in TRIALS]
    cells = list(map(mark.join, trials))
    table = pd.DataFrame({"rat": ["a", "b"] * 15, "trial": range(30), "sequence": cells})
    text = table.to_csv(index=False)
    assert read(text, column="sequence") == read(text, column=3, trial="trial") == trials
    assert spelled(read_sequences(table, column="sequence")) == trials
    assert by(text, "rat", column="sequence") == {"a": trials[::2], "b": trials[1::2]}
    assert read(text, column="sequence", cut="none", lines="joined") == [cells]


def test_probability_reads_a_trial_in_each_cell(cli, tmp_path):
    (tmp_path / "cells.csv").write_text(lines([("n", "seq"), *enumerate(TRIALS)]))
    (tmp_path / "lines.txt").write_text("\n".join(TRIALS))
    cells = cli("probability", "even", "--file", tmp_path / "cells.csv", "--column", "seq")
    assert cells.stdout == cli("probability", "even", "--file", tmp_path / "lines.txt").stdout


def test_short_cells_that_repeat_are_symbols_unless_told():
    cells = [BITS[i : i + 4] for i in range(0, 1_200, 4)]
    text = lines([("t", "word"), *enumerate(cells)])
    assert read(text, column="word") == [cells]
    assert read(text, column="word", separator="none") == list(map(list, cells))
    assert read(text, column="word", separator="none", lines="joined") == [list(BITS)]
    pd.DataFrame({"word": cells}).to_excel(sheet := io.BytesIO())
    found = read_sequences(sheet.getvalue(), column="word", separator="none")
    assert spelled(found) == list(map(list, cells))


@pytest.mark.parametrize("name", ["channel", "cluster", "wire"])
def test_mixed_trains_of_events_are_asked_about(name):
    text = lines([("time", name), *((t + 0.5, bit) for t, bit in enumerate(BITS))])
    options = {"column": "time", "bin": "0:1200:1"}
    with pytest.raises(InputError, match=f"--by '{name}'.*--trial '{name}'.*--lines joined"):
        read(text, **options)
    assert by(text, name, **options) == {"0": [named(BITS, "10")], "1": [list(BITS)]}
    assert sorted(read(text, trial=name, **options)) == sorted([named(BITS, "10"), list(BITS)])
    assert read(text, lines="joined", **options) == [["1"] * 1_200]


def test_melted_variables_are_asked_about():
    rows = [row for t, x in enumerate(BITS) for row in ((t, "choice", x), (t, "reward", t % 2))]
    text = lines([("t", "what", "value"), *rows])
    with pytest.raises(InputError, match=r"each 't' comes once for each 'what'.*--by 'what'"):
        read(text, column="value")
    assert by(text, "what", column="value")["choice"] == [list(BITS)]


def test_a_finer_clock_tells_no_sources_apart():
    rows = [(2000 + i // 2, ("spring", "autumn")[i % 2], x) for i, x in enumerate(BITS)]
    assert read(lines([("year", "season", "x"), *rows]), column="x") == [list(BITS)]


@pytest.mark.parametrize("index", [False, True])
def test_a_trial_in_each_column(index):
    trials = [list(word) for word in (*TRIALS[:-1], "0110")]
    table = pd.DataFrame({f"trial{i}": pd.Series(trial) for i, trial in enumerate(trials)})
    with pytest.raises(InputError, match="if each column is, --column all"):
        read(table.to_csv(index=index))
    assert read(table.to_csv(index=index), column="all") == trials
    table.to_excel(sheet := io.BytesIO(), index=index)
    for data in (table, sheet.getvalue()):
        assert spelled(read_sequences(data, column="all")) == trials
    assert spelled(read_sequences(np.array(trials[:3]).T, column="all")) == trials[:3]


@pytest.mark.parametrize(
    "spelling",
    ["{}:{:02}.5", "1:{:02}:{:02}", "2024-01-31T14:{:02}:{:02}", "2024-01-31 14:{:02}:{:02}"],
)
def test_events_may_be_timed_by_a_clock(spelling):
    word = f"1{BITS}1"
    times = [spelling.format(*divmod(t, 60)) for t, bit in enumerate(word) if bit == "1"]
    assert read("\n".join(["time", *times]), column="time", bin=1) == [list(word[1:])]


def test_times_that_may_be_hours_or_minutes_are_refused():
    with pytest.raises(InputError, match=r"'12:30' cannot be told.*h:mm:ss"):
        read("time\n12:30\n12:45\n", bin=1)


@pytest.mark.parametrize("mark", ["", " ", "\n"])
def test_compare_points_data_to_identify(catalog, tmp_path, mark):
    (path := tmp_path / "data.txt").write_text(mark.join(BITS) + "\n")
    with pytest.raises(InputError, match="identify A B --by file"):
        catalog.compare(path, path)


@pytest.mark.parametrize(
    ("rows", "mark", "option"),
    [
        (["cue go reward", "cue wait", "cue go"], " ", {"separator": "space"}),
        (["4-4-2", "4-2-3-1", "3-5-2"], "-", {"lines": "trials"}),
    ],
)
def test_short_lines_that_repeat_are_asked_about(rows, mark, option):
    text = "\n".join(rows * 20)
    with pytest.raises(InputError, match="one symbol or a trial of several"):
        read(text)
    assert read(text, separator="line") == [rows * 20]
    assert read(text, **option) == [row.split(mark) for row in rows * 20]


def test_a_few_rows_with_their_own_first_symbols_are_asked_about():
    rows = [[first, *named(trial, "LR")] for first, trial in zip(("web", "mail", "ad"), TRIALS)]
    with pytest.raises(InputError, match="could name its row"):
        read(lines(rows))
    assert read(lines(rows), lines="trials") == rows


@pytest.mark.parametrize("heading", [(0, 1, 2, 3), (101, 102, 103, 104), ("sec", "a", "b", "c")])
def test_all_columns_leave_out_headings_and_times(heading):
    columns = [[i / 2 for i in range(40)], *TRIALS[:3]]
    assert read(lines([heading, *zip(*columns)]), column="all") == list(map(list, TRIALS[:3]))
