"""Pictures of a Result, as plain HoloViews objects. `kdash.diagnostics` gives their numbers.

`k` defaults to the answer's, and `algorithm` to the verdict's choice. A picture that does not exist
raises NotApplicable with the reason. `live` holds the Bokeh twins that follow k on the dashboard.
"""

import lazy_loader

# The first screen of the dashboard does without HoloViews, which is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
