"""Early warning from social media. Names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import Any

from groundswell.core.lazy import import_name

_HOMES = {
    "Cluster": "detect.scanner",
    "GraphScanner": "detect.scanner",
    "GroundswellError": "core.errors",
    "InputError": "core.errors",
    "MultiTaskLogisticRegression": "forecast.multitask.estimator",
    "TimeBlockSplit": "forecast.multitask.selection",
    "Workspace": "pipeline.workspace",
    "classify": "text.kinds",
    "detect_events": "pipeline.frames",
    "expand_query": "pipeline.frames",
    "find_places": "places",
    "find_plans": "pipeline.frames",
    "forecast_values": "pipeline.values",
    "geocode": "places",
    "multitask_path": "forecast.multitask.path",
    "read_events": "sources.events",
    "read_posts": "pipeline.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    return import_name(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
