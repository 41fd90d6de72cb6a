"""An architecture's propensities, with whatever else the command was asked for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plexity.core.results import plain
from plexity.display.text import Report, Result
from plexity.learning.propensity import Propensities

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Audit(Result):
    propensities: Propensities
    more: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.propensities.to_dict() | dict(plain(self.more))

    def report(self) -> Report:
        return [part for own in (self.propensities, *self.more.values()) for part in own.report()]

    def plot(self, ax: "Axes", *, kind: str) -> Any:
        return (
            self.more[kind].plot(ax) if kind in self.more else self.propensities.plot(ax, kind=kind)
        )
