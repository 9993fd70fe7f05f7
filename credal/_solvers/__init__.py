"""Numerical methods: arrays in, arrays out.

Their third parties are slow to import. So the layers that ``import credal`` loads write
``_solvers.intervals.tighten(...)``, which loads that module on first use.
"""

from credal._core.lazy import submodule_getter

__getattr__ = submodule_getter(__name__)
