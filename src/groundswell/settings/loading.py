"""Reads groundswell.toml, and puts what is wrong with it into words."""

import tomllib
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from groundswell.core.errors import InputError, suggestion
from groundswell.settings.base import Section
from groundswell.settings.model import Settings

FILE_NAME = "groundswell.toml"


def load_settings(folder: Path) -> Settings:
    path = folder / FILE_NAME
    try:
        return validate(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{folder} has no {FILE_NAME}. Run `groundswell init FILES` there, or name a workspace with -C FOLDER."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, and Windows paths in single ones."
        ) from None


def validate(values: dict[str, Any], origin: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # A union fails once for each of its types. The failure that got furthest is told.
        problems = dict(
            map(
                _explain,
                sorted(
                    error.errors(),
                    key=lambda e: e["type"].startswith(("greater", "less")) * 2 + (e["type"] == "literal_error"),
                ),
            )
        )
        raise InputError("\n".join(f"{origin}: {problem}" for problem in problems.values())) from None


def sections(model: type[Section] = Settings, prefix: str = "") -> dict[str, type[Section]]:
    """Every table of the settings by its dotted name, with NAME where the user chooses one."""
    found = {prefix: model}
    for key, field in model.model_fields.items():
        name = f"{prefix}.{key}".lstrip(".")
        if inner := _section_in(field.annotation):
            found |= sections(inner, f"{name}.NAME" if get_origin(field.annotation) is dict else name)
    return found


def _section_in(annotation: Any) -> type[Section] | None:
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)


def _locate(location: tuple[int | str, ...]) -> tuple[str, type[Section]]:
    """The dotted key of an error, without pydantic's union tags, and the table that holds it."""
    tables, keys, pattern = sections(), list[str](), ""
    for part in location:
        if isinstance(part, int):  # one of several tables, such as [[rules]]
            keys[-1] += f"[{part + 1}]"
            continue
        keys.append(part)
        name = f"{pattern}.{part}".lstrip(".")
        if f"{pattern}.NAME" in tables:
            pattern = f"{pattern}.NAME"
        elif name in tables or f"{name}.NAME" in tables:
            pattern = name
        else:
            break
    return ".".join(keys), tables.get(pattern, Settings)


def _explain(error: ErrorDetails) -> tuple[str, str]:
    key, table = _locate(error["loc"])
    value = error["input"]
    if error["type"] == "extra_forbidden":
        last = key.rpartition(".")[2]
        homes = [f"[{name}]" if name else "the top" for name, model in sections().items() if last in model.model_fields]
        hint = f" It belongs at {' or '.join(homes)}." if homes else suggestion(last, table.model_fields)
        return key, f"unknown key {key!r}.{hint or ' The keys here are: ' + ', '.join(table.model_fields) + '.'}"
    if error["type"] == "value_error":
        return key, f"{key}: {error['ctx']['error']}".removeprefix(": ")
    rule = "should be a table" if error["type"] in ("model_type", "dict_type") else error["msg"].removeprefix("Input ")
    choices = error["ctx"]["expected"].split("'")[1::2] if error["type"] == "literal_error" else []
    shown = "" if key.startswith("notify.urls") else f", not {value!r}"  # a URL may hold a password
    return key, f"{key} {rule}{shown}.{suggestion(str(value), choices)}"
