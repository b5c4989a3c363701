"""The models of `run`: fitted on a schedule, and again when their settings or their training data change."""

import hashlib
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from groundswell.core.files import atomic, fingerprint
from groundswell.forecast.forecaster import Recipe, fit_forecaster
from groundswell.forecast.methods.saving import save_model
from groundswell.forecast.panel import Panel
from groundswell.store import Cache, code_version


@dataclass(frozen=True)
class Request:
    cache: Cache
    kind: str
    recipe: Recipe
    training: Panel


def ensure_model(request: Request) -> Path:
    """The file of the `Forecaster`, which is fitted unless it is there."""
    digest = fingerprint(_digest(request.recipe), code_version("forecast"), panel_fingerprint(request.training))
    path = request.cache.path(request.kind, f"lead{request.recipe.horizon.lead}", digest, ".npz")
    if not path.exists():
        with atomic(path) as temporary:
            save_model(fit_forecaster(request.recipe, request.training), temporary)
    return path


def panel_fingerprint(panel: Panel) -> str:
    return fingerprint(_digest(panel))


def _digest(part: object) -> object:
    if is_dataclass(part):
        return [_digest(getattr(part, field.name)) for field in fields(part)]
    if isinstance(part, tuple):
        return [_digest(item) for item in part]
    if isinstance(part, sparse.csr_array):
        return [_digest(array.astype(np.float64)) for array in (part.data, part.indices, part.indptr)]
    if isinstance(part, np.ndarray):
        return part.shape, hashlib.blake2b(np.nan_to_num(part, nan=-np.inf).tobytes()).hexdigest()
    return part
