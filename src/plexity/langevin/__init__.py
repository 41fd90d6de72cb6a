"""The drift and diffusion of a series: dX = a(X) dt + sqrt(b(X)) dW."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
