"""The dashboard, for `panel serve apps/dashboard.py --address localhost`."""

import kdash

kdash.explore().servable()
