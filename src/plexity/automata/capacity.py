"""Refusing a lattice that is too large, before any memory is taken, with what would fit."""

from plexity.automata.lattice import Lattice
from plexity.automata.noise import KRYLOV_VECTORS
from plexity.automata.rules import Rule
from plexity.core.errors import InputError, option
from plexity.core.limits import fits_in_memory, free_memory
from plexity.core.tasks import cores
from plexity.maxent import costs
from plexity.maxent.capacity import parameters_of
from plexity.maxent.packing import MOST_BITS, necklace_count

# Configurations are numbered in 32 bits.
_MOST_NODES = 2**31 - 2
_EVOLVING = 48


def check_room(lattice: Lattice, rule: Rule, *, whole: bool = False, order: int = 0) -> None:
    """Raise unless the distribution has room: as a `whole` table, or for fits to that table up to
    `order`, if those are asked for."""

    def fits(cells: int, order: int) -> bool:
        if cells * (rule.states - 1).bit_length() > MOST_BITS:
            return False
        return fits_in_memory(_needed(cells, rule, whole or not lattice.is_ring, min(order, cells)))

    if fits(lattice.size, order):
        return
    most = next((cells for cells in range(MOST_BITS, 1, -1) if fits(cells, order)), 1)
    remedy = f"use at most {most} cells"
    if lower := next((k for k in range(min(order, MOST_BITS), 1, -1) if fits(lattice.size, k)), 0):
        remedy += f", or {option('max_order', lower)}"
    raise InputError(
        f"{lattice.name} cells of {rule.states} states have too many configurations for the "
        f"{free_memory() / 1e9:.3g} GB that are free; {remedy}."
    )


def workers_with_room(lattice: Lattice, rule: Rule, order: int) -> int:
    """How many spectra may be worked on at once, even of rules that leave every necklace free."""
    cells = lattice.size
    each = _needed(cells, rule, not lattice.is_ring, order)
    each += costs.listed_bytes(necklace_count(rule.states, cells), cells)
    return int(max(1, min(cores(), free_memory() // each)))


def _needed(cells: int, rule: Rule, whole: bool, order: int) -> float:
    every = rule.states**cells
    tabled = whole or order or rule.noise
    nodes = every if whole else necklace_count(rule.states, cells)
    if (every if tabled else nodes) > _MOST_NODES:
        return float("inf")
    needed = nodes * (
        _EVOLVING + (8 * KRYLOV_VECTORS + 200) * bool(rule.noise)
    ) + 32 * every * bool(tabled)
    if order:
        needed += costs.least_bytes(every, cells, parameters_of((rule.states,) * cells, order))
    return float(needed)
