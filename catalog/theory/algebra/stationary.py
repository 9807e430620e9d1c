"""A machine's stationary distribution: the π with π · T = π, where T = Σₓ T(x).

An irreducible machine has just one (Travers and Crutchfield, before their equation 14).

The mathematics is in `reduction`, `sparse`, `dense` and `iteration`. This module chooses among
them: states are removed while that is cheap, and a solver takes the chain that remains.
"""

from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Decimal, getcontext, localcontext
from fractions import Fraction
from math import fsum, lcm, log, nan
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from flint import fmpq, fmpz_mat

from catalog.errors import LimitError
from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.collector import without_gc
from catalog.theory.algebra.ratios import are_rational, from_flint, near_ratio, to_flint
from catalog.theory.algebra.reduction import (
    ROUNDS,
    SAFE,
    Rates,
    Reduction,
    Scalar,
    narrow_order,
    normalised,
    rates_of,
    stationary_over,
)
from catalog.theory.algebra.sizes import (
    STATIONARY_WORK,
    Metered,
    PacedBudget,
    solution_bits,
    solving_cost,
    stationary_bits,
)
from catalog.theory.machine import Arc, Machine

if TYPE_CHECKING:
    from numpy import ndarray

DIRECT_STATES = Limit(
    2_500,
    "states",
    "Solving for state probabilities in floating point, after sparse elimination",
    "They are iterated, and values are `estimated`, with their error",
)
EXACT_STATES = Limit(
    1_000,
    "states",
    "Solving for exact state probabilities, after sparse elimination",
    "No witness; a mixture is refused; a word's probability comes in floating point",
)
FIELD_STATES = Limit(
    60, "states", "The same, where probabilities are irrational", EXACT_STATES.past
)

_DENSE_SYSTEM = "the dense system for exact state probabilities"
_DIRECT_DECIMAL_STATES = DIRECT_STATES.size // 6
"""Decimals are some 6³ times slower than BLAS."""
_HOPELESS_STATES = 6 * DIRECT_STATES.size
"""So many states will be iterated whatever is removed, and rerouted edges would slow that."""
_WORTH_SCIPY = 40_000
"""Removing the cheap ones among so many states one by one takes as long as SciPy takes to load."""
_NARROW_EDGES = 20_000_000
"""Rerouting so many takes a few seconds, as iteration would, and leaves no error."""
_DENSE = 12
"""With more edges than this for each state, few states can be removed in any of the `ROUNDS`."""
_FEW_STATES = 12
"""So few are all removed in those rounds, which spares loading NumPy."""

Real = TypeVar("Real", float, Decimal)
_WORTH_PAUSING = 1_000
"""From so many edges on, the garbage collector would take much of the time."""


class Stationary(NamedTuple):
    """A stationary distribution in floating point."""

    probabilities: list[float]
    error: float = 0.0
    """0 for a direct solution; after iteration, an estimate of the L1 error."""


def stationary(machine: Machine) -> Stationary:
    """The stationary distribution of an irreducible machine, or the start of a mixture or GHMM.

    Only a `Process.machine` is sure to be one of these. Raises LimitError if the machine is so
    large that it is iterated, and that does not converge.

    >>> half = Fraction(1, 2)
    >>> stationary(Machine(("A", "B"), ("0", "1"), [[(0, 0, half), (1, 1, half)], [(1, 0, 1)]]))
    Stationary(probabilities=[0.6666666666666666, 0.3333333333333333], error=0.0)
    """
    if machine.start:
        return Stationary([float(p) for p in machine.start])
    try:
        if machine.size < _WORTH_PAUSING:
            return _in_floats(machine)
        with without_gc():
            return _in_floats(machine)
    except ArithmeticError:
        return _in_decimals(machine)


def exact_stationary(machine: Machine, limit: Limit = STATIONARY_WORK) -> tuple[Fraction, ...]:
    """`stationary`, in rationals. Raises LimitError if they are too many or too long."""
    if machine.start:
        return machine.start
    bits = stationary_bits(machine)
    if STATIONARY_WORK.allows(solving_cost(len(machine), bits)):
        return rational_stationary(machine.rows)
    # That is the worst case. On a long cycle, for one, the numbers stay short.
    try:
        return _metered_stationary(machine, limit)
    except LimitError as error:
        raise LimitError(
            f"exact state probabilities of up to {bits:,} bits each are past the limit "
            f"for {len(machine):,} states: {error}"
        ) from None


def _metered_stationary(machine: Machine, limit: Limit) -> tuple[Fraction, ...]:
    """`rational_stationary`, for as long as it promises to end within the limit."""
    # The edges alone decide which states are removed, so a run without numbers shows the work.
    with without_gc():
        plan = _reduced(rates_of([(x, j, nan) for x, j, _ in row] for row in machine.rows))
    EXACT_STATES.require(len(plan.kept), _DENSE_SYSTEM)
    budget = PacedBudget(limit, plan.least_operations())
    rows = ([(x, j, Metered(to_flint(p), budget)) for x, j, p in row] for row in machine.rows)
    reduction = _reduced(rates_of(rows))
    kept = [fmpq(1)]
    if len(reduction.kept) > 1:
        rates = [{j: p.number for j, p in row.items()} for row in reduction.remaining()]
        bits = solution_bits([p.denominator for p in row.values()] for row in rates)
        budget.spend(solving_cost(len(machine), bits))
        kept = _solve_balance(rates)
    weights = reduction.restored([Metered(weight, budget) for weight in kept])
    return tuple(from_flint(p.number) for p in normalised(weights))


def rational_stationary(rows: Iterable[Sequence[Arc]]) -> tuple[Fraction, ...]:
    """The stationary distribution of the rows of a chain with one recurrent class."""
    rates = rates_of([(x, j, to_flint(p)) for x, j, p in row] for row in rows)
    reduction = _reduced(rates)
    kept = _solve_balance(reduction.remaining()) if len(reduction.kept) > 1 else [fmpq(1)]
    return tuple(map(from_flint, normalised(reduction.restored(kept))))


def _solve_balance(rates: Rates[fmpq]) -> list[fmpq]:
    """The stationary distribution from FLINT's linear solver, which is quick on dense chains."""
    n = len(rates)
    if not all(are_rational(row.values()) for row in rates):
        FIELD_STATES.require(n, "the dense system for irrational state probabilities")
        return stationary_over(([(0, j, p) for j, p in row.items()] for row in rates), fmpq(1))
    EXACT_STATES.require(n, _DENSE_SYSTEM)
    # Each state's denominator goes into its unknown, which keeps the integers small.
    scales = [lcm(*{int(p.denominator) for p in row.values()}) for row in rates]
    equations = [[0] * n for _ in rates]
    for i, (row, scale) in enumerate(zip(rates, scales)):
        for j, p in row.items():
            equations[j][i] = flow = int(p.numerator) * (scale // int(p.denominator))
            equations[i][i] -= flow
    # One balance follows from the others. In its place, the probabilities sum to 1.
    equations[0] = scales
    system, unit = fmpz_mat(equations), fmpz_mat(n, 1, [1] + [0] * (n - 1))
    return [weight * scale for weight, scale in zip(system.solve(unit).entries(), scales)]


def _reduced(rates: Rates[Scalar]) -> Reduction[Scalar]:
    """The chain without the states that are cheap to remove."""
    reduction = Reduction(rates)
    for most_edges in ROUNDS:
        reduction.remove_states(most_edges)
        if not 1 < len(reduction.kept) < _HOPELESS_STATES:
            break
    return reduction


def is_dense(machine: Machine) -> bool:
    """Whether its stationary distribution is solved for as a full matrix, which loads NumPy."""
    return _FEW_STATES < len(machine) <= DIRECT_STATES.size and machine.size > _DENSE * len(machine)


def _in_floats(machine: Machine) -> Stationary:
    """Raises an ArithmeticError where underflow could have lost a path that matters."""
    if is_dense(machine):
        return _of_dense(machine)
    if len(machine) < _WORTH_SCIPY:
        weights, error = _float_weights(rates_of(machine.float_rows))
    else:
        weights, error = _thinned_weights(machine)
    # A plain sum of many weights would lose more digits than all the rest.
    mass = fsum(weights)
    if not (min(weights) > SAFE and mass < 1 / SAFE):
        raise FloatingPointError
    return Stationary([weight / mass for weight in weights], error)


def _float_weights(rates: Rates[float]) -> tuple[list[float], float]:
    """Stationary weights in some scale, and their error."""
    reduction = _reduced(rates)
    kept, error = _solve(reduction, float, DIRECT_STATES.size)
    if not all(rate > SAFE for _, _, rate in reduction.removals):
        raise FloatingPointError
    return reduction.restored(kept), error


def _thinned_weights(machine: Machine) -> tuple[list[float], float]:
    """`_float_weights` for a very large machine."""
    from catalog.theory.algebra.sparse import Thinning

    thin = Thinning(machine.arrays)
    is_hopeless = thin.is_complete and len(thin) >= _HOPELESS_STATES
    if is_hopeless and not narrow_order(0, thin.neighbours, _NARROW_EDGES):
        kept, error = _iterated_floats(*thin.edges())
    else:
        kept, error = _float_weights(thin.remaining())
    return thin.restored(kept), error


def _of_dense(machine: Machine) -> Stationary:
    """Straight from the machine's arrays, since no state is cheap to remove by itself."""

    from catalog.theory.algebra.dense import dense_stationary

    probabilities = dense_stationary(machine.move_table())
    if not probabilities.min() > SAFE:
        raise FloatingPointError
    return Stationary(probabilities.tolist())


def _in_decimals(machine: Machine) -> Stationary:
    """With the digits of a float, and exponents that never run out."""
    with localcontext(Emin=MIN_EMIN, Emax=MAX_EMAX, prec=19):
        rates = rates_of(
            [(x, j, getcontext().divide(*near_ratio(p))) for x, j, p in row] for row in machine.rows
        )
        reduction = _reduced(rates)
        kept, error = _solve(reduction, Decimal, _DIRECT_DECIMAL_STATES)
        return Stationary(list(map(float, normalised(reduction.restored(kept)))), error)


def _solve(
    reduction: Reduction[Real], kind: type[Real], most_direct: int
) -> tuple[list[Real], float]:
    """The stationary distribution of the states that the reduction keeps, and its error."""
    if len(reduction.kept) > most_direct:
        reduction.remove_if_narrow(_NARROW_EDGES)
    if len(reduction.kept) == 1:
        return [kind(1)], 0.0
    if len(reduction.kept) > most_direct:
        return _iterated(reduction.remaining(), kind)
    rates = reduction.remaining()
    import numpy as np

    from catalog.theory.algebra.dense import dense_stationary

    table = np.zeros((len(rates), len(rates)), dtype=kind)
    for i, row in enumerate(rates):
        table[i, list(row)] = list(row.values())
    return dense_stationary(table).tolist(), 0.0


def _iterated(rates: Rates[Real], kind: type[Real]) -> tuple[list[Real], float]:
    import numpy as np

    from catalog.theory.algebra.iteration import iterate

    sources = np.arange(len(rates)).repeat(list(map(len, rates)))
    targets = np.array([target for row in rates for target in row])
    numbers = [p for row in rates for p in row.values()]
    if kind is Decimal:
        logs, error = iterate(sources, targets, np.array([_log(Decimal(p)) for p in numbers]))
        return [kind(Decimal(each).exp()) for each in logs.tolist()], error
    return _iterated_floats(sources, targets, np.array(numbers))  # type: ignore[return-value]


def _iterated_floats(
    sources: "ndarray", targets: "ndarray", rates: "ndarray"
) -> tuple[list[float], float]:
    import numpy as np

    from catalog.theory.algebra.iteration import iterate

    if not rates.min() > SAFE:
        raise FloatingPointError
    logs, error = iterate(sources, targets, np.log(rates))
    return np.exp(logs).tolist(), error


def _log(number: Decimal) -> float:
    """The natural logarithm, many times sooner than `Decimal.ln` gives it."""
    exponent = number.adjusted()
    return log(number.scaleb(-exponent)) + exponent * log(10)
