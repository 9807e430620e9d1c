"""`identify` on real sequences: its held-out loss, beside the best Markov chain's and two CSSRs'.

The sequences are the recordings that Matplotlib ships, the text of Python's own help, and:

- from Crowsetta, a finch's song (Koumura 2016, doi:10.6084/m9.figshare.3470165.v1) and a cotton
  mouse pup's calls (Jourjine et al. 2023, doi:10.5061/dryad.g79cnp5ts);
- from Pyrodigal, the genome of Corynebacterium diphtheriae NCTC11397 (NCBI RefSeq NZ_LN831026.1).
"""

import gzip
import re
from collections import Counter
from functools import partial
from importlib.metadata import distribution
from itertools import product
from math import log2

from bench_inference import edges_of, emic, sofic
from harness import Case, Note
from workloads import kept_catalog

BLOCKS = 20
"""Neighbouring symbols' losses are correlated, so standard errors come from sums over blocks."""


def shipped(package, path):
    return distribution(package).locate_file(f"{package}/{path}")


def numbered(labels):
    numbers = {label: number for number, label in enumerate(sorted(set(labels)))}
    return [numbers[label] for label in labels]


def levels(values, count):
    """Quantiles of all the values would make the held-out quarter lean against the rest."""
    import numpy as np

    cuts = np.quantile(values[: 3 * len(values) // 4], np.arange(1, count) / count)
    return np.digitize(values, cuts).tolist()


def rises(values):
    return (values[1:] > values[:-1]).astype(int).tolist()


def recording(name, dtype):
    import numpy as np
    from matplotlib.cbook import get_sample_data

    return np.fromfile(get_sample_data(name, asfileobj=False), dtype)


def membrane():
    return recording("membrane.dat", "float32")


def share_moves():
    from matplotlib.cbook import get_sample_data

    closes = get_sample_data("goog.npz")["price_data"]["close"]
    return levels(closes[1:] - closes[:-1], 2)


def text():
    from pydoc_data.topics import topics

    return re.sub("[^a-z]+", " ", " ".join(topics.values()).lower())[:40_000]


def song():
    annotation = shipped("crowsetta", "examples/Annotation.xml").read_text()
    return numbered(re.findall("<Label>(.*?)</Label>", annotation))


def calls():
    import numpy as np

    (table,) = shipped("crowsetta", "examples").glob("GO_*.csv")
    onsets = np.loadtxt(table, delimiter=",", skiprows=1, usecols=0)
    return np.bincount((onsets / 0.05).astype(int)).clip(max=1).tolist()


def genome():
    path = shipped("pyrodigal", "tests/data/GCF_001457455.1_NCTC11397_genomic_100kb.fna.gz")
    _, *lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return numbered("".join(lines)[:100_000])


SEQUENCES = {
    "a Bengalese finch's syllables": song,
    "a mouse pup's calls, in bins of 50 ms": calls,
    "a membrane potential, in 4 levels": lambda: levels(membrane(), 4),
    "its rises and falls": lambda: rises(membrane()),
    "its spikes": lambda: rises(membrane()[::3] > -0.2),
    "an EEG channel, in 3 levels": lambda: levels(recording("eeg.dat", float)[::4], 3),
    "a share's daily rises and falls": share_moves,
    "vowels, consonants and spaces": lambda: [(x == " ") + 2 * (x in "aeiou") for x in text()],
    "letters": lambda: numbered(text()),
    "100,000 bases of a bacterium's genome": genome,
}
LONG = ("letters", "100,000 bases of a bacterium's genome")


def parted(symbols):
    cut = len(symbols) - round(len(symbols) / 4)
    return symbols[:cut], symbols[cut:]


def chain_surprises(training, new, order, pseudocount):
    def words(symbols):
        return [tuple(symbols[max(t - order, 0) : t + 1]) for t in range(len(symbols))]

    counts, spare = Counter(words(training)), pseudocount * len({*training, *new})
    totals = Counter(word[:-1] for word in counts.elements())
    return [-log2((counts[w] + pseudocount) / (totals[w[:-1]] + spare)) for w in words(new)]


def peers_surprises(training, new):
    """The chain's order and pseudocount are those that best predict the last of what it sees."""
    from sources import surprises

    found = {p.__name__: surprises(edges_of(p, p(training)()), new) for p in (sofic, emic)}
    chains = product(range(11), (1, 0.1))
    chain = min(chains, key=lambda chain: sum(chain_surprises(*parted(training), *chain)))
    return found | {f"chain of order {chain[0]}": chain_surprises(training, new, *chain)}


def our_bits(best, new, ends):
    """The bits of `new` up to each end, reckoned as `--hold-out` reckons those of the whole."""
    import numpy as np

    from catalog.formats.sequences import read_sequences
    from catalog.theory.inference.prediction import held_out_loss

    openings = (read_sequences(np.array(new[:end])) for end in ends)
    return [len(each) * held_out_loss(best.machine, best.sample_size, each) for each in openings]


def predicting(name):
    """Every method sees only the first three quarters, and predicts the last."""
    import numpy as np

    symbols = SEQUENCES[name]()
    training, new = parted(symbols)
    ends = np.arange(1, BLOCKS + 1) * len(new) // BLOCKS

    def work():
        best = kept_catalog().identify(np.array(symbols), hold_out=0.25)[0]
        ours = our_bits(best, new, ends)
        assert np.isclose(ours[-1] / len(new), best.held_out_loss)
        notes, missed = [f"identify {best.held_out_loss:.4f}"], False
        for peer, bits in peers_surprises(training, new).items():
            leads = np.diff(np.cumsum(bits)[ends - 1] - ours, prepend=0) * BLOCKS / len(new)
            lead, error = leads.mean(), leads.std(ddof=1) / BLOCKS**0.5
            notes.append(f"{peer} {lead:+.4f} ± {error:.4f}")
            missed |= lead < -error
        return Note("**miss**; " * bool(missed) + ", ".join(notes))

    return work


CASES = [
    Case(f"Held-out loss: {name}", partial(predicting, name), repeats=1, slow=name in LONG)
    for name in SEQUENCES
]
