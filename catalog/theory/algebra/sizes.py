"""What exact arithmetic on a machine would cost, known before any of it is done.

FLINT cannot be stopped in the middle of a product or a solution, so those are charged in advance.
Their cost follows the length of the numbers that they make, which is far more than that of the
machine's own: each state brings its denominator into them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from math import isqrt

from flint import fmpq, fmpz

from catalog.errors import LimitError
from catalog.theory.algebra.budgets import Budget, Limit
from catalog.theory.machine import Machine

_PAST = "The verdict is `undetermined` unless residues prove it, and `compare` gives no word"
STATIONARY_WORK = Limit(
    300_000_000,
    "steps",
    "The arithmetic for exact state probabilities",
    _PAST,
)
"""A step is a bit of a fraction that is reduced, and long numbers are charged more."""
CLEARED_BITS = Limit(
    2_500_000_000,
    "bits",
    "A machine's edges over one common denominator, with long numbers charged more "
    "and a low rank less (about 300 dense states of floats at full rank)",
    "The verdict is `undetermined` unless residues prove it, and a GHMM is refused",
)
_HIGH_RANK = 32
"""From this rank on, a machine is charged in full."""
_SHORT_BITS = 16_384
"""Beyond this, reducing a fraction takes about the power 3/2 of its length."""
_BITS_PER_PASS = 16
"""A long number is only passed over when the other is short, at so many bits for a step."""
_TELLING_SHARE = 0.05
"""Until this share of a budget is spent, a few long numbers could set a pace that does not last."""


def reducing_cost(bits: int) -> int:
    """The charge for a fraction of this length: its bits, and more than that if it is long."""
    return bits * max(isqrt(bits // _SHORT_BITS), 1)


def stationary_bits(machine: Machine) -> int:
    """How long the exact state probabilities can be: by Cramer's rule, about as long as all the
    rows' denominators together.
    """
    bits = solution_bits(machine.arcs.by_state(machine.arcs.denominators))
    if not machine.is_rational:
        # An irrational number has no denominator to go by.
        above = machine.arcs.by_state(machine.arcs.numerators)
        bits += sum(max(number.bit_length() for number in row) for row in above)
    return bits


def solution_bits(denominators: Iterable[Iterable[int | fmpz]]) -> int:
    """`stationary_bits`, from the denominators of each state that has edges."""
    return sum(_common_denominator(row).bit_length() - 1 for row in denominators)


def solving_cost(states: int, bits: int) -> int:
    """The charge for so many exact state probabilities of this length."""
    return states * reducing_cost(bits)


def require_affordable_products(machine: Machine, rank: int) -> None:
    """Raise LimitError if exact products with the machine's matrices are past `CLEARED_BITS`.

    Minimising takes a few products for each dimension that is kept, so a low rank costs less.
    """
    rows = machine.arcs.by_state(machine.arcs.denominators)
    common = _common_denominator(map(_common_denominator, rows))
    share = min(rank / _HIGH_RANK, 1)
    if not CLEARED_BITS.allows(share * machine.size * reducing_cost(common.bit_length())):
        raise LimitError(
            f"the machine's numbers have a common denominator of {common.bit_length():,} bits, "
            f"which is past the limit for exact algebra on {machine.size:,} edges"
        )


class PacedBudget(Budget):
    """A budget for a known number of operations, which gives up once their pace would overrun it.

    Exact numbers grow as the work goes on, so the operations to come cost no less than those made.
    """

    def __init__(self, limit: Limit, operations: int) -> None:
        super().__init__(limit)
        self.operations, self.made = operations, 0

    def spend(self, steps: int) -> None:
        super().spend(steps)
        self.made += 1
        share = self.used / self.limit.size
        if share > _TELLING_SHARE and share * self.operations > self.made:
            raise self.limit.error()


@dataclass(slots=True)
class Metered:
    """A rational that pays for its arithmetic in advance, by the length that it really has."""

    number: fmpq
    budget: Budget

    def __add__(self, other: "Metered") -> "Metered":
        self._pay(other)
        return Metered(self.number + other.number, self.budget)

    def __mul__(self, other: "Metered") -> "Metered":
        self._pay(other)
        return Metered(self.number * other.number, self.budget)

    def __truediv__(self, other: "Metered") -> "Metered":
        self._pay(other)
        return Metered(self.number / other.number, self.budget)

    def _pay(self, other: "Metered") -> None:
        shorter, longer = sorted([self.number.height_bits(), other.number.height_bits()])
        self.budget.spend(reducing_cost(shorter) + longer // _BITS_PER_PASS)


def _common_denominator(denominators: Iterable[int | fmpz]) -> fmpz:
    return reduce(fmpz.lcm, map(fmpz, set(denominators)))
