"""Ten lessons on choosing the number of clusters, and a map of the approaches.

In a notebook, `Elbow()` shows a lesson and `Elbow(k_max=30)` opens it on other settings. Its
`notice` is the text under the picture, and its `scene` holds the numbers. `kdash teach` serves all.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
