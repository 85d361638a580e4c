import gc
import os

from hypothesis import settings

from kdash.cli import GC_THRESHOLD
from kdash.kernels.compiling import _Announcer

settings.register_profile("kdash", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("kdash")
gc.set_threshold(GC_THRESHOLD)
# Or the message would be in the log of whichever test first needs a kernel that is not cached.
_Announcer.announced = True

# A timeout that is meant as "never" overflows in the hub's HTTP client, which can wait 24 days.
if patience := os.environ.get("HF_HUB_ETAG_TIMEOUT"):
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(patience), 24 * 86_400))

# Workers take whole files in this order. A long one taken last would leave the other worker idle.
SLOW = (
    "tests/browser/",
    "tests/verdict/",
    "tests/panels/",
    "tests/engine/",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in SLOW])
