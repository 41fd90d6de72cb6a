"""What an architecture is inclined to learn, and whether a predictor beat chance."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
