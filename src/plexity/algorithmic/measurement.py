"""Every measure of one string or image, together."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plexity.algorithmic import blocks
from plexity.algorithmic.codes import mixed_nats, model_nats
from plexity.algorithmic.machines import Machine
from plexity.algorithmic.phrases import lempel_ziv, normalised
from plexity.algorithmic.short import has_table, random_probability, table_for
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Floats
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Complexity(Result):
    """What needs a table of machines is None without one, or where no machine printed the data."""

    unit: str
    shape: tuple[int, ...]
    symbols: int
    cuts: tuple[float, ...]
    code_length: float
    model: str
    """The model of the mixture that codes it best: noise, contexts, copies or machines."""
    lempel_ziv: int
    lempel_ziv_normalised: float
    random_probability: float
    _string: Symbols
    states: int | None = None
    block: int | None = None
    bdm: float | None = None
    ctm: float | None = None
    ctm_error: float | None = None
    """The standard error of a sampled table; 0 for a whole one."""
    depth: int | None = None
    """The fewest steps in which a machine prints it."""
    witness: Machine | None = None
    """A machine with the fewest instructions that prints it."""
    notes: tuple[str, ...] = ()

    def perturbation(self) -> Floats:
        """For each cell, the change in `bdm` if it took another symbol."""
        changes = blocks.perturbation(self._string, states=self.states, block=self.block)
        return changes * math.log(2) * per_nat(self.unit)

    def to_dict(self) -> dict[str, Any]:
        witness = self.witness and repr(self.witness)
        return {"format": "plexity.complexity/1", **plain_fields(self), "witness": witness}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The perturbation map."""
        from plexity.algorithmic.plot import plot_perturbation

        return plot_perturbation(self, ax)

    def report(self) -> Report:
        from plexity.algorithmic.report import report_complexity

        return report_complexity(self, self._string.names.tolist())


def complexity(
    data: Any,
    *,
    alphabet: Alphabet = None,
    levels: int | None = None,
    states: int | None = None,
    block: int | None = None,
    unit: Unit = "bits",
) -> Complexity:
    """Upper bounds on the complexity of a string, a signal or an image. Quote the code length."""
    scale, string = per_nat(unit), symbolise(data, alphabet, levels, most_axes=2)
    found = _by_machines(string, states, block, scale * math.log(2))
    stack, flat = string.stacked(), Symbols(string.codes.ravel(), string.size, string.names)
    models = model_nats(stack)
    return Complexity(
        unit,
        string.codes.shape,
        string.size,
        string.cuts,
        mixed_nats(stack, models).item() * scale,
        min(models, key=lambda name: models[name].item()),
        phrases := lempel_ziv(flat),
        float(normalised(phrases, flat.codes.size, flat.size)),
        random_probability(stack, models, states).item(),
        string,
        **found,
    )


def _by_machines(
    string: Symbols, states: int | None, block: int | None, per_bit: float
) -> dict[str, Any]:
    if not has_table(string) and states is None and block is None:
        return {}
    table = table_for(string, states)
    side = blocks.block_side(table, block)
    bits = blocks.bdm(string, states=states, block=side)
    found: dict[str, Any] = {"states": table.family.states, "block": side, "bdm": bits * per_bit}
    rows, (bits,) = table.find(string.codes[None])
    if not math.isnan(bits):
        found |= {"ctm": float(bits * per_bit), "ctm_error": float(table.errors(rows)[0] * per_bit)}
        found |= {"depth": int(rows["depth"][0]), "witness": table.witness(string.codes)}
    return found
