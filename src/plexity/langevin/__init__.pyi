from .binning import Histogram as Histogram
from .binning import histogram as histogram
from .model import Langevin as Langevin
from .model import fit as fit
