"""Word senses from a stream of text: learn them, look them up, and tag with them.

`__init__.pyi` lists the public names. Start with `learn` in `api`, and `Model` in `model`. Each
loads on first use, so that a quick command does not pay for spaCy and Numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
