from .analysis import spectrum as spectrum
from .result import Order as Order
from .result import Spectrum as Spectrum
from .wide.result import WideSpectrum as WideSpectrum
