"""Saves a model as plain arrays and JSON. Loading builds this package's dataclasses and nothing else."""

import json
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = "groundswell.forecast."


def save_model(model: object, path: Path) -> None:
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if is_dataclass(value):
            parts = {field.name: encode(getattr(value, field.name)) for field in fields(value)}
            return {"module": type(value).__module__, "class": type(value).__name__, "fields": parts}
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {"array": len(arrays) - 1}
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    layout = json.dumps(encode(model))
    with path.open("wb") as file:
        np.savez_compressed(file, *arrays, layout=layout, allow_pickle=False)


def load_model(path: Path) -> Any:
    with np.load(path, allow_pickle=False) as saved:

        def decode(value: Any) -> Any:
            if isinstance(value, list):
                return tuple(map(decode, value))
            if not isinstance(value, dict):
                return value
            if "array" in value:
                return saved[f"arr_{value['array']}"]
            module = import_module(value["module"]) if value["module"].startswith(_PACKAGE) else None
            kind: Any = getattr(module, value["class"], None)
            if not hasattr(kind, "__dataclass_fields__") or not kind.__module__.startswith(_PACKAGE):
                raise ValueError(f"{path} holds no model of this version")
            return kind(**{name: decode(part) for name, part in value["fields"].items()})

        return decode(json.loads(saved["layout"].item()))
