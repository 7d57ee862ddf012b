"""lmlab: compare tokenizers, representations and language models fairly.

`__init__.pyi` lists the public names. Each is imported on first use, so that a plugin's manifest
and `lmlab --help` stay fast.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
