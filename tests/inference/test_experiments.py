"""Data as experiments produce them: tables of subjects, measurements, events, many files."""

from csv import DictReader
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from machines import EVEN, RRXOR
from scipy.special import betaln

from catalog.errors import InputError, LimitError, NameClashError
from catalog.formats.options import data_options
from catalog.formats.sequences import read_sequences
from catalog.service.observations import data_items, read_data

from .samples import walk

TRIALS = {("m2", 0): "011011", ("m2", 1): "110000", ("m10", 0): "111100", ("m10", 1): "001101"}
TABLE = pd.DataFrame(
    [(*key, t, x) for key, word in TRIALS.items() for t, x in enumerate(word)],
    columns=["subject", "trial", "t", "state"],
)
SHUFFLED = TABLE.sample(frac=1, random_state=1)
COIN = "A A 0 1/2; A A 1 1/2"


def words(data):
    return sorted("".join(data.alphabet[i] for i in trial) for trial in data.trials)


def sets(data, by, **layout):
    found = read_data(data_items([data]), data_options(layout, by))
    return {" ".join(each.labels.values()): words(each.sequences) for each in found}


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        SHUFFLED,
        TABLE[::-1],
        TABLE.sort_values(["t", "trial"]),
        TABLE.drop(columns="t").rename(columns={"subject": "finch"}),
        TABLE.rename(columns={"subject": "finch"}),
        SHUFFLED.assign(t=pd.Timestamp("2024-02-27") + pd.to_timedelta(SHUFFLED.t, "D")),
        SHUFFLED.assign(t=[f"3/{t + 10}/2024" for t in SHUFFLED.t]),
        SHUFFLED.set_index(["subject", "trial", "t"]).state,
    ],
)
def test_trials_are_the_same_however_the_rows_stand(table):
    for data in (table, table.to_csv(sep=";").encode()):
        assert words(read_sequences(data, column="state", trial="trial")) == sorted(TRIALS.values())


def test_a_trial_number_that_counts_rows_is_their_order():
    table = SHUFFLED.assign(trial=SHUFFLED.trial * 6 + SHUFFLED.t)[["trial", "subject", "state"]]
    assert words(read_sequences(table, column="state")) == ["011011110000", "111100001101"]


def test_a_shuffled_count_under_any_name_is_asked_about():
    table = SHUFFLED.rename(columns={"t": "press_no"})
    with pytest.raises(InputError, match=r"--time 'press_no'.*--time none"):
        read_sequences(table, column="state")
    assert words(read_sequences(table, column="state", time="press_no")) == sorted(TRIALS.values())
    # pandas' own numbers of the rows have no heading.
    saved = SHUFFLED.drop(columns="t").to_csv().encode()
    with pytest.raises(InputError, match="--time 'column 1'"):
        read_sequences(saved, column="state")
    assert words(read_sequences(saved, column="state", time="column 1")) == sorted(TRIALS.values())


def test_stimuli_in_a_random_order_beside_a_count_are_no_clock():
    table = TABLE.rename(columns={"t": "press_no"}).assign(stimulus=[3, 0, 5, 1, 4, 2] * 4)
    assert words(read_sequences(table, column="state")) == sorted(TRIALS.values())


CHOICES = pd.DataFrame({"trial": range(1, 401)}).assign(
    choice=(np.random.default_rng(3).random(400) < 0.15).cumsum() % 2
)
SWITCHES = CHOICES.choice.diff().ne(0).cumsum()
RUN_LENGTHS = CHOICES.groupby(SWITCHES).cumcount() + 1
RANDOM = np.random.default_rng(4).random(400)


@pytest.mark.parametrize(
    "table",
    [
        CHOICES.assign(run_length=RUN_LENGTHS),
        CHOICES.assign(target=CHOICES.trial % 8),
        CHOICES.assign(rt=RANDOM).sort_values("rt").rename(columns={"trial": "nTrial"}),
    ],
)
def test_counted_trials_stay_one_sequence_beside_other_columns(table):
    assert words(read_sequences(table, column="choice")) == ["".join(map(str, CHOICES.choice))]


@pytest.mark.parametrize(
    ("table", "question"),
    [
        (CHOICES.assign(switches=SWITCHES), "'switches' changes often"),
        (CHOICES.assign(bout=SWITCHES), "'bout' changes often"),
        (CHOICES.assign(sequence=np.where(RANDOM < 0.5, "AB", "BA")), "'sequence' changes often"),
        (CHOICES.assign(bout=SWITCHES).drop(columns="trial"), "where the symbol changes"),
        (CHOICES.assign(length=RUN_LENGTHS).drop(columns="trial"), "where the symbol changes"),
        (CHOICES.assign(time=RANDOM).sort_values("time"), "not in order of 'trial'"),
        (
            CHOICES.assign(onset=RANDOM.cumsum())
            .drop(columns="trial")
            .sort_values(["choice", "onset"]),
            "where the symbol changes",
        ),
        (
            CHOICES.assign(trial=np.arange(400) // 4, name=list("abcd") * 100),
            "once for each 'name'",
        ),
        (
            CHOICES.assign(trial=np.arange(400) // 4, phase=[1, 2, 3, 4] * 100),
            "once for each 'phase'",
        ),
    ],
)
def test_columns_that_may_cut_or_order_the_rows_wrongly_are_asked_about(table, question):
    with pytest.raises(InputError, match=question):
        read_sequences(table, column="choice")


@pytest.mark.parametrize("rows", [40, 60, 120])
@pytest.mark.parametrize("streak_of", [None, 1])
def test_a_streak_cuts_no_short_table(rows, streak_of):
    choices = [int(x) for x in "1111111011111111100111111111110111111111" * 3][:rows]
    streaks = [1]
    for before, choice in pairwise(choices):
        goes_on = choice == (before if streak_of is None else streak_of)
        streaks.append(streaks[-1] + 1 if goes_on else int(streak_of is None))
    table = pd.DataFrame({"choice": choices, "streak": streaks})
    with pytest.raises(InputError, match="'streak' would end a trial only where"):
        read_sequences(table, column="choice")
    counted = read_sequences(table.assign(trial=range(rows)), column="choice")
    assert words(counted) == ["".join(map(str, choices))]


def test_a_clock_parts_trials_that_all_start_with_one_symbol():
    songs = ["iabab", "ibbab", "iaaba", "ibaba", "iabba", "ibaab"]
    table = pd.DataFrame([row for song in songs for row in enumerate(song)], columns=["t", "x"])
    assert words(read_sequences(table, column="x")) == sorted(songs)


def test_the_answers_to_those_questions_work():
    table = CHOICES.assign(bout=SWITCHES)
    assert len(read_sequences(table, column="choice", lines="joined").trials) == 1
    assert len(read_sequences(table, column="choice", trial="bout").trials) == SWITCHES.max()
    crossed = CHOICES.assign(trial=np.arange(400) // 4, name=list("abcd") * 100)
    expected = sorted("".join(map(str, CHOICES.choice[first::4])) for first in range(4))
    assert words(read_sequences(crossed, column="choice", trial="name", time="trial")) == expected
    assert len(read_sequences(crossed, column="choice", trial="trial").trials) == 100


def test_subjects_are_in_the_order_of_their_numbers():
    table = pd.DataFrame({"subject": ["12", "007", "8b"] * 2, "state": list("aaabbb")})
    assert list(sets(table, "subject", column="state")) == ["007", "8b", "12"]


def test_a_dropped_row_ends_its_trial():
    assert words(read_sequences(TABLE[:6].drop(2), column="state")) == ["01", "011"]


def test_uneven_times_may_be_reaction_times():
    table = pd.DataFrame({"time": [0.9, 0.31, 2.5, 0.4, 0.3, 1.1], "x": list("abcdef")})
    with pytest.raises(InputError, match=r"--time 'time'.*--time none"):
        read_sequences(table, column="x")
    assert words(read_sequences(table, time="time")) == ["ebdafc"]
    assert words(read_sequences(table, column="x", time="none")) == ["abcdef"]


@pytest.mark.parametrize(
    ("data", "layout", "expected"),
    [
        (b"volts\n-0.2\n0.7\nNA\n0.5\n1e3\n", {"cut": 0.5}, ["01", "01"]),
        (b"t;v\n1;0,25\n2;1,5\n3;-3\n", {"cut": "0,1"}, ["120"]),
        (b"1023\n2045\n1100\n3001\n", {"cut": "median"}, ["0101"]),
        (np.arange(8.0)[::-1], {"cut": "quartiles"}, ["33221100"]),
        ([[0.1, 0.9], [0.8, 0.2, 0.3]], {"cut": ["50%"]}, ["01", "100"]),
        ([0.3, 0.0, 0.5, 0.55], {"bin": 0.1}, ["00102"]),
        ([0.3, 0.0, 0.5, 0.55, 9], {"bin": "0:0.7:0.1", "cut": 0}, ["1001010"]),
        (b"trial,spike\n1,2\n2,0\n1,0\n3,\n", {"bin": "0:3:1"}, ["000", "100", "101"]),
    ],
)
def test_numbers_become_symbols(data, layout, expected):
    assert words(read_sequences(data, **layout)) == expected


@pytest.mark.parametrize(
    ("data", "layout", "message"),
    [
        (np.linspace(0, 1, 200).round(2), {}, "101 different numbers measurements.*--cut"),
        ([1.5, 2.5], {"cut": 7}, "1.5 to 2.5, on one side"),
        ([1.5, 2.5], {"cut": "120%"}, "--cut takes"),
        (b"1.5\nlost\n2.5\n", {"cut": 2}, "'lost' is not a number"),
        (b"t;v\n1;1,250\n2;7\n", {"cut": 9}, "decimals or thousands"),
        ([0, 1], {"bin": 0}, "--bin takes"),
        (b"date,x\n3/2/24,a\n1/3/24,b\n2/1/24,a\n", {"column": "x"}, "'date' cannot be told"),
        (TABLE, {"trial": "run"}, "--trial takes 'subject'"),
        (TABLE[:6], {"trial": "t"}, "say --time 't'"),
        (TABLE.assign(trial=[0, 0, None] * 8), {"trial": "trial"}, "row 3 .* has no 'trial'"),
        (SHUFFLED.drop(columns="subject"), {"trial": "trial"}, "times repeat"),
    ],
)
def test_questions(data, layout, message):
    with pytest.raises(InputError, match=message):
        read_sequences(data, **layout)


def test_bins_in_the_wrong_unit_are_refused_at_once():
    with pytest.raises(LimitError, match="wider bins"):
        read_sequences([0, 1e9], bin=1e-3)


def test_subjects_come_in_natural_order_and_share_their_quantiles():
    found = sets(SHUFFLED, "subject")
    assert list(found.items()) == [("m2", ["011011", "110000"]), ("m10", ["001101", "111100"])]
    levels = {"low": [1, 2, 7], "high": np.array([6, 8, 9])}
    assert sets(levels, "who", cut="median") == {"high": ["011"], "low": ["001"]}


def test_files_are_never_joined(seeded, tmp_path):
    (tmp_path / "runs").mkdir()
    files = [tmp_path / "runs" / name for name in ("a.txt", "b.txt")]
    for file, word in zip(files, ("0011", "12")):
        file.write_text(word)
    for data in (files, list(map(str, files)), tmp_path / "runs"):
        assert sets(data, None) == {"": ["0011", "12"]}
    assert sets(files, "file") == {str(files[0]): ["0011"], str(files[1]): ["12"]}
    with pytest.raises(InputError, match="given twice"):
        sets([files[0], tmp_path / "runs"], None)
    assert seeded.probability("fair-coin", file=TABLE, trial="trial").log_likelihood == -24


def test_a_row_for_each_subject(cli, seeded, tmp_path):
    samples = {"1": walk(EVEN, 900), "2": walk(COIN, 900), "3": "0110"}
    rows = [f"{who},{t // 300},{x}\n" for who, word in samples.items() for t, x in enumerate(word)]
    (tmp_path / "all.csv").write_text("rat,run,choice\n" + "".join(rows))
    found = cli("identify", "all.csv", "--by", "rat", "--jobs", 2, "--import", "fit", "--json")
    summary = [(row["fields"], row["trials"], row["states"]) for row in found["rows"]]
    assert summary == [({"rat": 1}, 3, 2), ({"rat": 2}, 3, 1), ({"rat": 3}, 1, None)]
    assert "even" in found["rows"][0]["models"][0]["names"] and found["same"] is False
    (stored,) = seeded.list("fields.rat = 2", machines=True).to_json()
    assert stored["name"] == "fit-2" and stored["fields"]["rat"] == 2


def test_the_rows_and_the_ranking_as_csv(cli, tmp_path):
    samples = {"=a": "01" * 100, "b": "0110"}
    rows = [f"{who},{x}\n" for who, word in samples.items() for x in word]
    (tmp_path / "all.csv").write_text("rat,choice\n" + "".join(rows))
    first, second = DictReader(
        cli("identify", "all.csv", "--by", "rat", "--csv").stdout.splitlines()
    )
    assert (first["rat"], first["states"], first["entropy_rate"]) == ("'=a", "2", "0.0")
    assert (second["length"], second["states"], second["entropy_rate"]) == ("4", "", "")
    ranking = cli("identify", "-", "--csv", "--limit", 2, stdin=samples["=a"]).stdout
    best, _ = DictReader(ranking.splitlines())
    assert "period 2" in best["model"] and float(best["statistical_complexity"]) == 1


@pytest.mark.parametrize(
    ("sources", "same"),
    [
        ([(RRXOR, 3_000), (RRXOR, 3_000)], True),
        ([(EVEN, 20_000), (EVEN, 100)], None),
        ([(EVEN, 20_000), (COIN, 100)], False),
        ([(EVEN, 5_000), ("A A 0 0.42; A B 1 0.58; B A 1 1", 5_000)], False),
        ([(COIN, 500), ("A A 0 0.45; A A 1 0.45; A A 2 0.1", 500)], False),
        ([(COIN, 1_000)] * 11 + [("A A 0 0.4; A A 1 0.6", 1_000)], False),
    ],
)
def test_one_process_or_several(catalog, sources, same):
    data = {seed: walk(edges, length, seed) for seed, (edges, length) in enumerate(sources)}
    assert catalog.identify(data, by="run", states=2, jobs=1).same is same


def test_the_bayes_factor_of_two_coins_is_a_ratio_of_beta_functions(catalog):
    data = {"a": walk(COIN, 4_000, 1), "b": walk(COIN, 3_000, 2)}
    a, b = (np.array([word.count("0"), word.count("1")]) for word in data.values())

    def second_given(weights):
        return np.exp(betaln(*(b + weights)) - betaln(*weights) + b.sum() * np.log(2))

    flat = second_given(np.ones(2))
    leaning = sum(0.75 / c * second_given(min(c / 4_002, 1) * (a + 1)) for c in 4 ** np.r_[1:12])
    expected = np.log2(second_given(a + 1) / (flat / 2 + (0.75 * flat + leaning) / 2))
    found = catalog.identify(data, by="coin", jobs=1)
    assert found.log_bayes_factor == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(("commonest", "same"), [(0.4, True), (0.6, False)])
def test_many_rare_symbols_do_not_hide_a_difference_in_the_commonest(catalog, commonest, same):
    random, rare = np.random.default_rng(0), np.arange(1, 40) ** -1.5
    shares = {"a": 0.4, "b": commonest}
    data = {
        name: random.choice(40, 1_000, p=[share, *(1 - share) * rare / rare.sum()])
        for name, share in shares.items()
    }
    assert catalog.identify(data, by="bird", jobs=1).same is same


def test_a_difference_that_only_a_smoothed_chain_sees(catalog):
    random, shares = np.random.default_rng(0), 1 / np.arange(1, 61)
    plain, sticky = random.choice(60, (2, 2_000), p=shares / shares.sum())
    for place in np.flatnonzero(random.random(1_999) < 0.3):
        sticky[place + 1] = sticky[place]
    assert catalog.identify({"a": plain, "b": sticky}, by="bird", jobs=1).same is False


def test_a_row_is_not_named_after_an_entry_with_other_probabilities(empty):
    stored, other = (f"A B 0 {p}; A C 1 {1 - p}; B C 0 1; C A 1 1" for p in (0.25, 0.75))
    empty.import_(stored, name="first-rat")
    data = {"a": walk(stored, 3_000), "b": walk(other, 3_000)}
    rows = empty.identify(data, by="rat", jobs=1)
    assert [row.cells()[2] for row in rows] == ["first-rat", "3 states"]


def test_the_fits_of_subjects_are_stored_all_or_none(seeded):
    data = {"a": walk(COIN, 200), "b": walk(EVEN, 200)}
    seeded.import_("nemo:p=0.123", name="fit-b")
    with pytest.raises(NameClashError, match="fit-b"):
        seeded.identify(data, by="rat", jobs=1, import_as="fit")
    assert not seeded.list("fields.sample_size = 200", machines=True).to_json()
    with pytest.raises(InputError, match="both be named"):
        seeded.identify({"a b": data["a"], "a_b": data["b"]}, by="rat", jobs=1, import_as="new")


def test_subjects_on_a_dask_cluster(seeded):
    distributed = pytest.importorskip("distributed")
    data = {"a": walk(EVEN, 900), "b": walk(COIN, 900)}
    with distributed.LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        found = seeded.identify(data, by="rat", scheduler=cluster.scheduler_address)
    assert "even" in found[0].best.names and found.same is False
    assert found.to_json() == seeded.identify(data, by="rat", jobs=1).to_json()


def test_tables_that_were_joined_with_their_headings():
    halves = [TABLE[:9].to_csv(index=False), TABLE[9:].to_csv(index=False)]
    found = read_sequences("".join(halves).encode(), column="state")
    assert words(found) == ["000", "001101", "011011", "110", "111100"]


def test_decimal_commas_get_a_question_whose_answer_works():
    column = b"0,25\n1,5\n-0,125\n2\n0,75\n"
    with pytest.raises(InputError, match="could mark decimals"):
        read_sequences(column, cut=0.5)
    assert words(read_sequences(column, cut=0.5, separator="line")) == ["01011"]


@pytest.mark.parametrize(("start", "kind"), [(0, np.float32), (1_700_000_000, float)])
def test_rounded_event_times_keep_their_bins(start, kind):
    times = (start + np.arange(0, 600, 3) / 1000).astype(kind)
    assert words(read_sequences(times, bin=f"{start}:{start}.6:0.001")) == ["100" * 200]


def test_whole_numbers_that_never_repeat_get_a_question():
    with pytest.raises(InputError, match="--bin"):
        read_sequences(np.arange(40) ** 2)


def column_file(path, cells):
    path.write_text("t,choice\n" + "".join(f"{t},{cell}\n" for t, cell in enumerate(cells)))
    return path


def test_a_word_in_any_case_is_one_symbol(cli, tmp_path):
    first = column_file(tmp_path / "a.csv", ["left", "Left", "right"] * 20)
    second = column_file(tmp_path / "b.csv", ["LEFT", "left", "RIGHT"] * 10)
    found = cli("identify", first, second, "--column", "choice")
    assert "period 3: left left right" in found.stdout
    kept = cli("identify", first, "--column", "choice", "--case", "keep")
    assert "period 3: Left right left" in kept.stdout


@pytest.mark.parametrize("slip", ["left.", "\uff4c\uff45\uff46\uff54"])
def test_a_slip_in_typing_a_word_makes_no_new_symbol(seeded, tmp_path, slip):
    path = column_file(tmp_path / "a.csv", [slip, "right", *["left", "right"] * 20])
    assert seeded.identify(path, column="choice").alphabet == ("left", "right")
    assert slip in seeded.identify(path, column="choice", case="keep").alphabet


@pytest.mark.parametrize("pair", [("L", "l"), ("AA", "aa"), ("AaBb", "aabb")])
def test_cells_whose_case_may_have_a_meaning_are_asked_about(seeded, tmp_path, pair):
    path = column_file(tmp_path / "a.csv", [*pair, "R"] * 20)
    with pytest.raises(InputError, match=r"letter case.*--case ignore.*--case keep"):
        seeded.identify(path, column="choice")
    assert seeded.identify(path, column="choice", case="ignore").alphabet == (pair[0], "R")
    assert set(seeded.identify(path, column="choice", case="keep").alphabet) == {*pair, "R"}


def test_a_machine_says_how_its_symbols_are_spelled(seeded, tmp_path):
    path = column_file(tmp_path / "a.csv", ["Left", "Left", "left"])
    for other, expected in (("right", 1 / 64), ("Left", 9 / 64)):
        coin = f"A A left 1/4; A A {other} 3/4"
        assert seeded.probability(coin, file=path, column="choice").probability == expected


def test_a_label_in_any_case_is_one_subject():
    table = pd.DataFrame({"subject": ["Anna", "anna", "Anna", "Anna"], "x": list("0110")})
    later = table.assign(subject="ANNA")
    assert sets(table, "subject") == {"Anna": ["0110"]}
    assert list(sets([table, later], "subject").values()) == [["0110", "0110"]]
    short = table.assign(subject=["M1", "m1", "m1", "m1"])
    with pytest.raises(InputError, match="'m1', 'M1' differ only by letter case"):
        sets(short, "subject")
    assert sets(short, "subject", case="ignore") == {"m1": ["0110"]}


def test_none_beside_its_other_case_is_no_gap():
    with pytest.raises(InputError, match="'None', may be a symbol or a missing value"):
        read_sequences(b"left none None left right")


@pytest.mark.parametrize("heading", ["trial", "Trial #", "trial_index"])
@pytest.mark.parametrize("dates", [{}, {"date": ["2024-03-13"] * 6 + ["2024-03-14"] * 6}])
def test_trial_numbers_that_start_again_are_asked_about(heading, dates):
    table = pd.DataFrame({heading: [*range(1, 7)] * 2, "x": list("000111010101"), **dates})
    with pytest.raises(InputError, match=f"--time '{heading}'.*--trial '{heading}'"):
        read_sequences(table, column="x")
    assert words(read_sequences(table, column="x", time=heading)) == ["000111", "010101"]
    pairs = words(read_sequences(table, column="x", trial=heading))
    assert pairs == ["00", "00", "01", "10", "11", "11"]


@pytest.mark.parametrize("mark", ["-", "?", "na"])
def test_a_typed_gap_among_words_is_no_symbol(seeded, tmp_path, mark):
    path = column_file(tmp_path / "a.csv", ["left", "right", mark] * 9)
    with pytest.raises(InputError, match=r"symbol 3, .* may be a symbol or a missing value"):
        seeded.identify(path, column="choice")
    column_file(path, ["ba", "+", mark] * 9)
    assert mark in seeded.identify(path, column="choice").alphabet


def test_a_readme_in_a_folder_is_no_data(cli, tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/a.txt").write_text("001" * 40)
    (tmp_path / "runs/README.txt").write_text("we ran it on a day off")
    found = cli("identify", "runs")
    assert "period 3: 001" in found.stdout
    assert "passed over runs/README.txt" in found.stderr


def test_a_condition_that_is_taken_up_again_starts_a_new_trial():
    blocks = [("drug", "011011"), ("rest", "000110"), ("drug", "111100"), ("rest", "011000")]
    table = pd.DataFrame([(c, x) for c, word in blocks for x in word], columns=["cond", "x"])
    assert sets(table, "cond") == {"drug": ["011011", "111100"], "rest": ["000110", "011000"]}
    assert sets(table, "cond", lines="joined")["drug"] == ["011011111100"]


def test_sources_that_were_recorded_side_by_side_stay_whole():
    rows = [row for a, b in zip("011011", "000110") for row in (("a", a), ("b", b))]
    table = pd.DataFrame(rows, columns=["channel", "x"])
    assert sets(table, "channel") == {"a": ["011011"], "b": ["000110"]}


def test_equal_cycles_are_one_process(catalog):
    found = catalog.identify({"a": "0010111" * 200, "b": "0111001" * 200}, by="run", jobs=1)
    assert found.same is True and "period 7" in str(found)


def test_intervals_given_as_event_times_get_a_note(cli):
    intervals = "\n".join(map(str, np.random.default_rng(0).exponential(1, 300)))
    assert "running sum" in cli("identify", "-", "--bin", 0.01, stdin=intervals).stderr
