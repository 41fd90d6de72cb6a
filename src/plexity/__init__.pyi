from . import automata as automata
from . import maxent as maxent
from . import spectra as spectra
from .core.errors import ConvergenceError as ConvergenceError
from .core.errors import InputError as InputError
from .maxent.distribution import Distribution as Distribution
from .maxent.events import raster as raster
from .spectra.analysis import spectrum as spectrum
