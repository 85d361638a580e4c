"""The dashboard: one State, and views that follow it."""
