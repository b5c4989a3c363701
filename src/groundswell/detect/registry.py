"""The detectors by name. To add one, write a class that follows `protocol.Detector` and list it here.

A detector is imported only when it is made, so the names can be read without loading any numerical library.
"""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from groundswell.core.errors import InputError, suggestion

if TYPE_CHECKING:
    import polars as pl

    from groundswell.core.clock import Clock
    from groundswell.detect.protocol import Detector, Registered


class _Entry(NamedTuple):
    path: str  # module:class
    baseline: bool = False  # a baseline is scored in backtests, but cannot be a workspace's method


_REGISTRY = {
    "default": _Entry("groundswell.detect.terms:TermDetector"),
    "nphgs": _Entry("groundswell.detect.nphgs:NphgsDetector"),
    "ears": _Entry("groundswell.detect.baselines:EarsDetector", baseline=True),
    "burst": _Entry("groundswell.detect.baselines:BurstDetector", baseline=True),
}

DETECTORS = tuple(_REGISTRY)
METHODS = tuple(name for name, entry in _REGISTRY.items() if not entry.baseline)  # for `[detect] method`


def make_detector(
    name: str,
    clock: "Clock",
    alerts_per_day: float,
    watch: Sequence[str] = (),
    neighbours: "pl.DataFrame | None" = None,
) -> "Detector":
    if name not in _REGISTRY:
        raise InputError(f"There is no detector {name!r}, only {', '.join(DETECTORS)}.{suggestion(name, DETECTORS)}")
    detector: type[Registered] = resolve_name(_REGISTRY[name].path)
    return detector.create(clock, alerts_per_day, tuple(watch), neighbours)
