import gc

from hypothesis import settings

from kdash.cli import GC_THRESHOLD

settings.register_profile("kdash", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("kdash")
gc.set_threshold(GC_THRESHOLD)

# Workers take whole files in this order. A long one taken last would leave the other worker idle.
SLOW = (
    "tests/browser/",
    "tests/verdict/",
    "tests/panels/",
    "tests/engine/",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in SLOW])
