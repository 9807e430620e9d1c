"""What `identify --by` hands back: a row for each subject."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil, floor, inf, log2, log10

from catalog.fields import Fields
from catalog.service.analyze.identification import Candidate, Identification
from catalog.theory.measures.value import UNKNOWN, Value
from catalog.views.blocks import Block, Gap, Paragraph, Table, Title
from catalog.views.frames import csv_table
from catalog.views.phrases import count
from catalog.views.result import Result, Results

FEWEST_SYMBOLS = 20
"""A subject with fewer symbols gets no model, which would show little but the prior."""

_STRONG = log2(20)
"""Odds of less than 20 to 1, either way, decide nothing."""
_FITS = {True: "yes", False: "NO", None: "?"}
_ROUGH = (
    " But it weighs machines that fit some rows badly, so the processes may differ in what those "
    "miss."
)


@dataclass(frozen=True, repr=False)
class SubjectFit(Result):
    """The models of one subject's data."""

    labels: Mapping[str, str]
    """Its value in each column of `by`, as written."""
    fields: Fields
    """The same, as numbers or dates where they are."""
    length: int
    trials: int
    models: Identification
    """Best first. There are none if the data are too few."""

    @property
    def best(self) -> Candidate | None:
        return self.models[0] if self.models else None

    def __repr__(self) -> str:
        return f"<{', '.join(self.labels.values())}: {self.best or 'too few data'}>"

    def describe(self) -> Iterator[Block]:
        yield Title(", ".join(f"{name} {label}" for name, label in self.labels.items()))
        yield from self.models.describe() if self.models else [Paragraph("The data are too few.")]

    def cells(self) -> tuple[str, ...]:
        start = (*self.labels.values(), f"{self.length:,}")
        if not self.best:
            return (*start, "too few data", "", "", "")
        best = self.best
        name = count(len(best.machine), "state")
        # A row has no room to say that an entry shares only its shape.
        if best.matches and (best.matches[0].consistent or best.matches[0].family):
            name = best.names[0]
        elif best.machine.size == len(best.machine):
            name = f"period {len(best.machine)}"
        if best.model.kind == "smoothed":
            # Its states are no claim about the source, so rows must not be compared by them.
            name = "smoothed chain"
        measures = map(_with_interval, (best.entropy_rate, best.statistical_complexity))
        loss = () if best.held_out_loss is None else (f"{best.held_out_loss:.4f}",)
        return (*start, name, *measures, _FITS[best.fits], *loss)

    def summary(self) -> dict[str, object]:
        """One row of a table, which has the same columns whether or not there is a model."""
        best = self.best
        return {
            "fields": self.fields,
            "length": self.length,
            "trials": self.trials,
            "model": best and str(best),
            "states": best and len(best.machine),
            "posterior": best and best.posterior,
            "entropy_rate": best.entropy_rate if best else UNKNOWN,
            "statistical_complexity": best.statistical_complexity if best else UNKNOWN,
            "fits": best and best.fits,
            "held_out_loss": best and best.held_out_loss,
        }

    def frame_rows(self) -> Iterator[dict[str, object]]:
        yield self.summary()

    def document(self) -> dict[str, object]:
        return {**self.summary(), "models": self.models}


def _with_interval(value: Value) -> str:
    if value.lower is None or value.upper is None or value.lower == value.upper:
        return value.readout(brief=True).number
    # Rounded outwards, so that a narrow interval still holds its estimate.
    ends = f"{floor(100 * value.lower) / 100:.2f}"
    if value.upper == inf:
        return f"≥ {ends}"
    ends += f"–{ceil(100 * value.upper) / 100:.2f}"
    return ends if value.value is None else f"{value.value:.3f} ({ends})"


class SubjectFits(Results[SubjectFit]):
    """A fit for each subject, in order of their labels."""

    log_bayes_factor: float | None = None
    """log₂ of the odds that all the rows with a model come from one process, if there are two."""

    @property
    def same(self) -> bool | None:
        """Whether they come from one process. None where the odds are under 20 to 1."""
        bits = self.log_bayes_factor
        return None if bits is None or abs(bits) < _STRONG else bits > 0

    @property
    def verdict(self) -> str:
        """What the Bayes factor says."""
        if self.log_bayes_factor is None:
            return "One row has nothing to be compared with."
        digits = abs(self.log_bayes_factor) * log10(2)
        odds = f"10^{digits:,.0f}" if digits > 4 else f"{float(f'{10**digits:.2g}'):,g}"
        side = "for" if self.log_bayes_factor > 0 else "against"
        factor = f"the Bayes factor is {odds} to 1 {side} one process"
        if self.same is None:
            return f"These data cannot tell whether the processes differ: {factor}."
        if self.same:
            rough = any(each.best.structure == "misfit" for each in self if each.best)
            return f"One process, as far as these data can show: {factor}." + _ROUGH * rough
        return f"Different processes: {factor}."

    def describe(self) -> Iterator[Block]:
        by = list(self[0].labels)
        header = (*by, "length", "best model", "hμ", "Cμ", "fits")
        if any(each.best and each.best.held_out_loss is not None for each in self):
            header += ("held-out loss",)
        rows = ((*each.cells(), "")[: len(header)] for each in self)
        yield Table(rows, header, right=[len(by)], total=len(self))
        yield Gap()
        yield Paragraph("hμ is in bits a symbol and Cμ in bits, with 95% intervals.")
        yield Paragraph(self.verdict)

    def document(self) -> dict[str, object]:
        return {"rows": list(self), "same": self.same, "log_bayes_factor": self.log_bayes_factor}

    def caveats(self) -> Iterator[str]:
        if misfits := sum(each.best.fits is False for each in self if each.best):
            yield f"In {count(misfits, 'row')}, even the best model fits badly."
        alphabets = [set(each.models.alphabet) for each in self if each.best]
        if len(alphabets) > 1 and not set.intersection(*alphabets):
            yield "No symbol occurs in every row. Symbols are compared as they are spelled."
        if imported := [each.models.imported.name for each in self if each.models.imported]:
            yield f"Imported {count(len(imported), 'fit')}, from {imported[0]} to {imported[-1]}."

    def frame_rows(self) -> Iterator[dict[str, object]]:
        return (each.summary() for each in self)

    def to_csv(self) -> str:
        return csv_table(self.frame_rows())
