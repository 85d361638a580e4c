"""How many clusters are in my data, and can I trust them?"""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, so that `import kdash` and `--help` stay instant.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("datasets", "diagnostics", "lessons", "plots")]
