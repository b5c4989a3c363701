"""What the sections of the settings share."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator

T = TypeVar("T")


def listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | set) else [value]


Many = Annotated[list[T], BeforeValidator(listed)]  # a list, or one item without its brackets


class Section(BaseModel):
    """A table of groundswell.toml. The docstring below each key is its entry in the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_for_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError(f"{str(value).lower()} is no value for this key.")
        return value
