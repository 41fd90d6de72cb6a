from .comparison import Domino as Domino
from .comparison import compare as compare
from .ring import distribution as distribution
from .simulation import Simulation as Simulation
from .simulation import simulate as simulate
from .stationary import Theory as Theory
from .stationary import theory as theory
