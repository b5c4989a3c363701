"""The models of `run`: fitted on a schedule, and again when their settings or their training data change."""

import hashlib
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from groundswell.core.files import atomic, fingerprint
from groundswell.forecast.backtest.replay import fit_or_fall_back
from groundswell.forecast.methods.saving import save_model
from groundswell.forecast.panel import Horizon, Panel
from groundswell.store import Cache, code_version

REFIT = {"hour": 24, "day": 7, "week": 4}  # the default of the setting. Set by judgement.


@dataclass(frozen=True)
class Request:
    cache: Cache
    kind: str
    method: str
    signals: tuple[str, ...]
    horizon: Horizon
    training: Panel


def ensure_model(request: Request) -> tuple[Path, str | None]:
    """The file of the model, which is fitted unless it is there; and the reason, if it is only the base rate."""
    settings = request.method, request.signals, request.horizon, code_version("forecast")
    digest = fingerprint(settings, panel_fingerprint(request.training))
    path = request.cache.path(request.kind, f"lead{request.horizon.lead}", digest, ".npz")
    if path.exists():
        return path, None
    model, refusal = fit_or_fall_back(request.method, request.training, request.horizon, request.signals)
    path = path.with_suffix(".fallback") if refusal else path  # so that the next run tries again, and says why
    with atomic(path) as temporary:
        save_model(model, temporary)
    return path, refusal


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
