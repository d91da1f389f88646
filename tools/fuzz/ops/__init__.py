"""The generators. An op is a row of `functions.py`, or a function with the decorator `generator`."""

from . import chains, elementwise, layout, reductions  # noqa: F401
