"""What `identify` hands back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from catalog.service.inputs import Inferred
from catalog.theory.machine import Machine
from catalog.theory.measures.value import Value
from catalog.theory.words.spelling import word_text
from catalog.views.blocks import (
    Block,
    Gap,
    Heading,
    Item,
    Paragraph,
    Table,
    Title,
)
from catalog.views.frames import csv_table
from catalog.views.phrases import (
    count,
)
from catalog.views.result import Result, Results

if TYPE_CHECKING:
    from catalog.service.ingest.results import Imported
    from catalog.theory.inference.matches import EntryMatch
    from catalog.theory.inference.ranking import Model

_DESCRIBED = 41
"""The room for a model's edges, in a ranking that fits 80 columns."""
_SHOWN_EDGES = 32
_CSV_COLUMNS = (
    "states",
    "posterior",
    "log_evidence",
    "log_prior",
    "entropy_rate",
    "statistical_complexity",
    "fits",
    "held_out_loss",
)
_CONVINCING = 0.9
"""Below this posterior, the reader is told that other models remain plausible."""
_FITS = "It fits: a test finds no pattern that it misses."
_UNTESTED = "Its fit was not tested."
_UNSETTLED = {
    "short": "The data are too few to test its fit, and could hide more states.",
    "growing": "A third of these data would support fewer states, "
    "so more data would likely show more.",
    "suspect": "It barely passes the test of fit, so more data may show more states.",
}
_PREDICTOR = "A smoothed chain is a predictor, and its states are no claim about the source."
_BOUNDS = "So hμ is known only from above and Cμ from below."
_OPEN = "The interval of hμ allows for them, and Cμ has a lower bound only."
_AGREEMENT = {
    True: "the data agree with its probabilities.",
    False: "the same shape, with other probabilities.",
    None: "the same shape.",
}


@dataclass(frozen=True, repr=False)
class Candidate(Inferred, Result):
    """A model of the data, with its fitted `machine`."""

    model: "Model"
    sample_size: int
    trials: int
    held_out_loss: float | None = None
    """The bits a symbol that it takes to predict the data that were held out, if any were."""

    def fields(self) -> dict[str, object]:
        test = self.model.adequacy
        return {
            "sample_size": self.sample_size,
            "trials": self.trials,
            "posterior": self.posterior,
            "fits": self.fits,
            "p_value": test.p_value if test else None,
            "held_out_loss": self.held_out_loss,
        }

    def fit(self) -> dict[str, object]:
        return {
            **self.fields(),
            "entropy_rate": self.entropy_rate,
            "statistical_complexity": self.statistical_complexity,
            "probabilities": self.model.estimates.probabilities,
        }

    @property
    def names(self) -> list[str]:
        """Those of the entries with this shape; first those whose probabilities agree too."""
        firsts = [match.names[0] for match in self.matches]
        return firsts + [name for match in self.matches for name in match.names[1:]]

    @property
    def matches(self) -> list["EntryMatch"]:
        return self.model.matches

    @property
    def posterior(self) -> float:
        return self.model.posterior

    @property
    def entropy_rate(self) -> Value:
        return self.model.estimates.entropy_rate

    @property
    def statistical_complexity(self) -> Value:
        return self.model.estimates.statistical_complexity

    @property
    def fits(self) -> bool | None:
        """Whether it passes the test of fit; None if it was not tested, or the data are too few."""
        return self.model.adequacy.fits if self.model.adequacy else None

    @property
    def structure(self) -> str:
        """`settled`, or why there may be more states: `growing`, `suspect`, `short`, `misfit`."""
        return self.model.structure

    @property
    def description(self) -> str:
        machine, order = self.machine, self.model.markov_order
        if self.model.kind == "hidden":
            return f"HMM of {count(len(machine), 'state')}"
        if self.model.kind == "smoothed":
            return f"smoothed Markov chain of {count(len(machine), 'state')}"
        if machine.size == len(machine):
            cycle = _cycle(machine)
            more = "…" if len(cycle) > _SHOWN_EDGES else ""
            return f"period {len(machine)}: {word_text(cycle[:_SHOWN_EDGES])}{more}"
        if order is not None:
            return f"Markov chain of order {order}" if order else "independent symbols"
        edges = " ".join(f"{source}-{x}→{target}" for source, target, x, _ in machine.edges)
        if self.names or len(edges) > _DESCRIBED:
            return f"{count(len(machine), 'state')}, {count(machine.size, 'edge')}"
        return edges

    def __str__(self) -> str:
        return f"{self.names[0]} ({self.description})" if self.names else self.description

    def __repr__(self) -> str:
        warning = ", fits badly" if self.fits is False else ""
        return f"<{self}: posterior {self.posterior:.3g}{warning}>"

    @property
    def verdict(self) -> str:
        """What the test of fit says, and whether more data would likely show more states."""
        if self.model.kind != "smoothed":
            return self._verdict_on_fit()
        if self.fits is False:
            return f"{_PREDICTOR} {self._verdict_on_fit()}"
        misfit = " The best other model FITS BADLY." * (self.structure == "misfit")
        return f"{_PREDICTOR} {_BOUNDS}{misfit}"

    def _verdict_on_fit(self) -> str:
        test = self.model.adequacy
        if not test or test.p_value is None or test.fits:
            if self.structure in _UNSETTLED:
                return f"{_UNSETTLED[self.structure]} {_OPEN}"
            verdict = _FITS if self.fits else _UNTESTED
            if self.posterior >= _CONVINCING:
                return verdict
            return f"{verdict} Other models remain plausible; more data would tell them apart."
        p_value = f"= {test.p_value:.2g}" if test.p_value > 1e-12 else "< 1e-12"
        if test.drifts:
            return (
                f"Even the best model FITS BADLY (p {p_value}): earlier and later parts of the "
                "data differ. The source drifts, changes very slowly, or differs between trials, "
                "so hμ is known only from above and Cμ from below. `--by` fits parts separately."
            )
        evidence = "the frequencies of symbols show"
        if test.history:
            verb = "shows" if test.history == 1 else "show"
            evidence = f"the last {count(test.history, 'symbol')} {verb}"
        return (
            f"Even the best model FITS BADLY (p {p_value}): {evidence} a pattern that it "
            "misses. The source has more states than were found, or is not stationary, so hμ "
            "is known only from above and Cμ from below. `catalog reconstruct` fits a generalized "
            "HMM instead."
        )

    def describe(self) -> Iterator[Block]:
        yield Title(f"{self}: posterior {_chance(self.posterior)}")
        yield from self.describe_fit()

    def describe_fit(self) -> Iterator[Block]:
        """The entries with its shape, and its estimates."""
        if self.matches:
            yield Heading("In the catalog")
            yield from (Item(_match_text(match, self.fits)) for match in self.matches)
        yield Heading("Estimates, with 95% intervals")
        measures = [
            ("hμ", *_estimate(self.entropy_rate), "bits/symbol"),
            ("Cμ", *_estimate(self.statistical_complexity), "bits"),
        ]
        yield Table(measures, depth=1)
        if self.held_out_loss is not None:
            yield Item(f"Held-out loss: {self.held_out_loss:.4f} bits/symbol")
        yield Gap()
        edges = zip(self.machine.edges, self.model.estimates.probabilities[:_SHOWN_EDGES])
        rows = [(s, t, symbol, *_estimate(value)) for (s, t, symbol, _), value in edges]
        header = ("from", "to", "symbol", "probability", "")
        yield Table(rows, header, depth=1, total=self.machine.size, noun="edges")

    def document(self) -> dict[str, object]:
        model = self.model
        return {
            "names": self.names,
            "posterior": self.posterior,
            **self.machine.to_json(),
            "description": self.description,
            "kind": model.kind,
            "states": len(self.machine),
            "markov_order": model.markov_order,
            "log_evidence": model.log_evidence,
            "log_prior": model.log_prior,
            "structure": self.structure,
            "probabilities": model.estimates.probabilities,
            "entropy_rate": self.entropy_rate,
            "statistical_complexity": self.statistical_complexity,
            "fits": self.fits,
            "p_value": model.adequacy.p_value if model.adequacy else None,
            "held_out_loss": self.held_out_loss,
            "matches": [_match_document(match) for match in self.matches],
        }


def _cycle(machine: Machine) -> tuple[str, ...]:
    """A periodic machine's word, in its first rotation."""
    word, state = [], 0
    for _ in machine.states:
        symbol, state, _ = machine.rows[state][0]
        word.append(symbol)
    return machine.spell(min(word[i:] + word[:i] for i in range(len(word))))


def _estimate(value: Value) -> tuple[str, str]:
    """The number and its interval, for where the context says that these are estimates."""
    readout = value.readout(brief=True)
    return readout.number, readout.ends


def _chance(posterior: float) -> str:
    """Three places, but never a certainty that is only rounding."""
    text = f"{posterior:.3f}"
    return {"1.000": "> 0.999", "0.000": "< 0.001"}.get(text, text)


def _match_text(match: "EntryMatch", fits: bool | None) -> str:
    name = match.names[0]
    family = "Its family" if match.family == name else f"The family {match.family}"
    if match.symbols:
        pairs = (f"{ours} as {theirs}" for ours, theirs in match.symbols.items())
        name += f", reading {', '.join(pairs)}"
    if fits is False:
        return f"{name}: the shape of this model, which fits badly."
    text = f"{name}: {_AGREEMENT[match.consistent]}"
    values = []
    for parameter, value in (match.parameters or {}).items():
        number, interval = _estimate(value)
        values.append(f"{parameter} = {number} ({interval})")
    return f"{text} {family} fits at {', '.join(values)}." if values else text


def _match_document(match: "EntryMatch") -> dict[str, object]:
    return {
        "process": match.id,
        "names": match.names,
        "symbols": match.symbols,
        "consistent": match.consistent,
        "family": match.family,
        "parameters": match.parameters or None,
    }


class Identification(Results[Candidate]):
    """The likeliest models, best first."""

    length = 0
    trials = 0
    alphabet: tuple[str, ...] = ()
    possible = 0
    """How many of the candidates allow the data."""
    census_states = 0
    """Every topological ε-machine with up to this many states competed."""
    imported: "Imported | None" = None

    def describe(self) -> Iterator[Block]:
        best = self[0]
        trials = f" in {self.trials:,} trials" if self.trials > 1 else ""
        yield Title(f"Best model: {best}")
        yield Paragraph(
            f"From {count(self.length, 'symbol')}{trials}. Posterior {_chance(best.posterior)}, "
            f"among {count(self.possible, 'candidate')} that could produce them."
        )
        yield Paragraph(best.verdict)
        yield from best.describe_fit()
        yield Heading("Ranking")
        ranking = [
            (
                _chance(c.posterior),
                f"{c.model.log_evidence:,.1f}",
                f"{c.model.log_prior:,.1f}",
                str(c),
            )
            for c in self
        ]
        header = ("posterior", "log₂ evidence", "log₂ prior", "model")
        yield Table(ranking, header, depth=1, right=(0, 1, 2), shrink=3)

    def caveats(self) -> Iterator[str]:
        if self.imported:
            yield f"Imported {self.imported}"

    def to_csv(self) -> str:
        """The ranking, without the models' edges."""
        return csv_table(
            {"model": str(each)} | {key: document[key] for key in _CSV_COLUMNS}
            for each, document in zip(self, map(Candidate.document, self))
        )
