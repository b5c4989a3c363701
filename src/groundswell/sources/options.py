"""What a reader must be told, because a file does not always say it."""

from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class TableOptions:
    """The `[tables]` settings, and the zone of times that name none. A file's own evidence comes before them."""

    timezone: str = "UTC"
    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
