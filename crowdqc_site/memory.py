"""Keeping Python's garbage collector out of the way, in processes that may hold a project's lock."""

import gc


def settle() -> None:
    """Call once everything is imported. A collection that walked through all that would take 0.1 s."""
    gc.freeze()
    gc.set_threshold(50_000)
