"""The dashboard's cards, and the tabs that hold them. A tab is built when it is first opened."""

import lazy_loader

# These need HoloViews, which is slow to import and which the first screen does without.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
