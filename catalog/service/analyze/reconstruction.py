"""What `reconstruct` hands back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from catalog.service.inputs import Inferred
from catalog.views.blocks import (
    Block,
    Paragraph,
)
from catalog.views.machines import first_rows
from catalog.views.phrases import (
    brief,
    count,
)
from catalog.views.result import Result

if TYPE_CHECKING:
    from catalog.theory.inference.reconstruction import Reconstructed


@dataclass(frozen=True, repr=False)
class Reconstruction(Inferred, Result):
    """A generalized HMM, from the frequencies of words. An import accepts it."""

    details: "Reconstructed"
    rank_was_given: bool = False

    @property
    def rank(self) -> int:
        return len(self.machine)

    @property
    def is_hmm(self) -> bool:
        """Whether no entry is negative, so that no word of any length can be."""
        from catalog.theory.inference.positivity import is_hmm

        return is_hmm(self.machine)

    def __repr__(self) -> str:
        fit = self.details.fit
        quality = f"words of length {fit.length} within {fit.distance:.2g}"
        return f"<Reconstruction of rank {self.rank}: {'exact' if self.details.exact else quality}>"

    def describe(self) -> Iterator[Block]:
        yield from map(Paragraph, self.report())
        edges = ((s, t, x, brief(weight)) for s, t, x, weight in self.machine.edges)
        yield first_rows(edges, ("from", "to", "symbol", "weight"), self.machine.size)

    def report(self) -> Iterator[str]:
        """How the rank was chosen, and how well the machine fits."""
        details, fit = self.details, self.details.fit
        if details.exact:
            words = f"Every word of length {fit.length}"
            yield f"Rank {self.rank}. {words} has exactly its probability."
            return
        given = ", as given" if self.rank_was_given else ""
        yield f"Rank {self.rank}{given}, from histories of {count(details.history, 'symbol')}."
        kept, dropped = details.correlations[: self.rank], details.correlations[self.rank :]
        yield f"Correlations kept: {' '.join(f'{c:.3g}' for c in kept)}"
        if dropped:
            yield f"The next is {dropped[0]:.2g}; sampling error reaches {details.noise:.2g}."
        yield (
            f"Words of length {fit.length} differ from the data's by {fit.distance:.2g} "
            "in total variation."
        )
        warning = "" if fit.fits else " It FITS BADLY: try a higher --rank or --history."
        yield f"Sampling error explains {fit.sampling_error:.2g}.{warning}"
        if self.is_hmm:
            yield "No entry is negative, so it is an ordinary HMM."
        else:
            yield "Some entries are negative, but no word that an import checks is."

    def document(self) -> dict[str, object]:
        """A machine file, with the rank and the fit."""
        details, fit = self.details, self.details.fit
        return {
            **self.machine.to_json(),
            "rank": self.rank,
            "fit": {
                "exact": details.exact,
                "history": details.history,
                "correlations": list(details.correlations),
                "noise": details.noise,
                "word_length": fit.length,
                "total_variation": fit.distance,
                "sampling_error": fit.sampling_error,
                "fits": fit.fits,
                "hmm": self.is_hmm,
            },
        }
