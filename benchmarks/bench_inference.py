"""`identify`: accuracy, coverage and time, beside two implementations of CSSR on the same data.

The search was tuned on seeds below 1,000, and these rows use the seeds from there on.
"""

from functools import cache, partial
from math import inf

from harness import Case, Note
from workloads import example, kept_catalog, our_machine

FIRST_SEED = 1_000
HELD_OUT = 10_000
SMALL = 12


@cache
def samples(count, length, sizes=(6, 40)):
    """Random sources, each with a sample."""
    from sources import random_source

    sources = {seed: random_source(seed, *sizes) for seed in range(FIRST_SEED, FIRST_SEED + count)}
    return [(source, source.sample(length, seed)) for seed, source in sources.items()]


# Each method takes its data as it likes them, and returns a function that gives the fit.


def identify(symbols):
    import numpy as np

    return partial(kept_catalog().identify, np.array(symbols))


def sofic(symbols):
    from sofic.generators.epsilon_inference import cssr

    return partial(cssr, symbols, alpha=0.001)


def emic(symbols):
    """It has no default history, so it gets one that about 100 symbols support for each word."""
    from math import log

    from emic.inference import CSSR, CSSRConfig

    history = min(max(int(log(len(symbols) / 100, max(len(set(symbols)), 2))), 1), 5)
    return partial(CSSR(CSSRConfig(max_history=history, significance=0.001)).infer, symbols)


def edges_of(method, fit):
    if method is identify:
        return fit[0].machine.edges
    if method is emic:
        states = fit.machine.states
        return [(s.id, a.target, a.symbol, a.probability) for s in states for a in s.transitions]
    from sofic.graph import ATTR_EMISSION, ATTR_PROB

    arcs = [arc for state in fit.states() for arc in fit.graph.out_transitions(state)]
    return [(a.source, a.target, a.data[ATTR_EMISSION], a.data[ATTR_PROB]) for a in arcs]


def recovering(method, *which):
    """The timed work is the fits and the comparison of their shapes, which is quick."""
    from sources import same_shape

    sources = samples(*which)
    runs = [method(symbols) for _, symbols in sources]
    method(sources[0][1][:500])()

    def work():
        fits = [edges_of(method, run()) for run in runs]
        exact = [same_shape(source.edges, fit) for (source, _), fit in zip(sources, fits)]
        small = [right for right, (s, _) in zip(exact, sources) if len(s.table) <= SMALL]
        shares = f"{sum(exact)} of {len(exact)} exact, {sum(small)} of {len(small)}"
        return Note(f"{method.__name__}: {shares} up to {SMALL} states")

    return work


def covering(count, length):
    """How often the intervals hold the truth, and what the fit loses to the source on new data."""
    from sources import loss

    def work():
        rates, intervals, bounds, excess = [], [], [], 0.0
        for source, symbols in samples(count, length):
            best = identify(symbols)()[0]
            rate, complexity = best.entropy_rate, best.statistical_complexity
            rates.append(rate.lower <= source.entropy_rate <= rate.upper)
            holds = (
                complexity.lower - 1e-9 <= source.statistical_complexity <= complexity.upper + 1e-9
            )
            (bounds if complexity.upper == inf else intervals).append(holds)
            new = source.sample(HELD_OUT, 0)
            excess += (loss(best.machine.edges, new) - loss(source.edges, new)) / count
        return Note(
            f"hμ in {sum(rates)} of {count} intervals; Cμ in {sum(intervals)} of {len(intervals)}, "
            f"and above {sum(bounds)} of {len(bounds)} lower bounds; excess loss {excess:.5f} bits"
        )

    return work


def with_many_edges(count, length):
    """Sources with many edges. Data that never take one of them cannot show the exact shape."""
    from sources import same_shape, uniform_source

    seeds = range(FIRST_SEED, FIRST_SEED + count)
    sources = list(map(uniform_source, seeds))
    data = [source.sample(length, seed) for source, seed in zip(sources, seeds)]
    complete = sum(map(takes_every_edge, sources, data))
    identify(data[0][:500])()

    def work():
        fits = [identify(symbols)()[0].machine.edges for symbols in data]
        exact = sum(same_shape(source.edges, fit) for source, fit in zip(sources, fits))
        return Note(f"{exact} of {count} exact; the data of {complete} take every edge")

    return work


def takes_every_edge(source, symbols):
    """From some start that allows the data."""
    moves = {(i, int(x)): j for i, j, x, _ in source.edges}
    for state in range(len(source.table)):
        taken = set()
        for symbol in symbols:
            taken.add((state, symbol))
            if (state := moves.get((state, symbol))) is None:
                break
        else:
            return len(taken) == len(moves)
    return False


def independent(count, length):
    import numpy as np

    def work():
        right = 0
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            random, symbols = np.random.default_rng(seed), (2, 4, 8)[seed % 3]
            data = random.choice(symbols, length, p=random.dirichlet([3] * symbols))
            right += len(identify(data)()[0].machine) == 1
        return Note(f"one state in {right} of {count}")

    return work


def identifying(name, length, trials=1):
    import numpy as np

    from catalog.theory.words.sampling import sample_blocks

    machine = our_machine(example(name))
    symbols = np.concatenate(list(sample_blocks(machine, length, 0))).reshape(trials, -1)
    identify(symbols[:2, :100])()
    run = identify(symbols)

    def work():
        assert name in run()[0].names

    return work


def dull(length):
    identify([0, 0, 1, 0])()
    return identify([0] * length + [1])


def race(title, peer, *which, slow=False):
    sides = partial(recovering, identify, *which), partial(recovering, peer, *which)
    name = peer.__name__
    return Case(f"Identify {title}, beside {name}", *sides, f"{name}'s CSSR", repeats=1, slow=slow)


RACES = (
    ("20 sources of 2 to 5 states, from 10,000 symbols", (20, 10_000, (2, 5)), False),
    ("80 sources of 6 to 40 states, from 10,000 symbols", (80, 10_000), True),
    ("80 sources of 6 to 40 states, from 100,000 symbols", (80, 100_000), True),
)
CASES = [
    *(
        race(title, peer, *which, slow=slow)
        for title, which, slow in RACES
        for peer in (sofic, emic)
    ),
    *(
        Case(f"Intervals for 80 sources, from {n:,} symbols", partial(covering, 80, n), slow=True)
        for n in (500, 10_000, 100_000)
    ),
    *(
        Case(
            f"Identify 40 sources with many edges, from {n:,} symbols",
            partial(with_many_edges, 40, n),
            slow=True,
        )
        for n in (10_000, 100_000)
    ),
    Case("Identify 100 runs of independent symbols", partial(independent, 100, 2_000), repeats=1),
    *(
        Case(
            f"Identify 4 sources from {n:,} symbols", partial(recovering, identify, 4, n), slow=True
        )
        for n in (100_000, 1_000_000)
    ),
    Case("Identify 1,000,000 symbols of Even", partial(identifying, "even", 1_000_000)),
    Case("Identify 1,000,000 zeros and a one", partial(dull, 1_000_000)),
    Case("Identify 100,000 symbols of Mess3", partial(identifying, "mess3", 100_000)),
    Case("Identify 500 trials of 20 symbols of Even", partial(identifying, "even", 10_000, 500)),
]
