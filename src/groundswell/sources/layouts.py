"""The layouts of tables, from layouts.toml, which explains their parts."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from groundswell.core.errors import InputError, suggestion
from groundswell.sources.tables.options import DateOrder, DecimalMark
from groundswell.text.languages import table_words

if TYPE_CHECKING:
    from groundswell.sources.tables.table import Table

Kind = Literal["posts", "events"]
Measure = Literal["rate", "level", "count"]

FILE = Path(__file__).with_suffix(".toml")
PLAIN = "plain"


class Layout(msgspec.Struct, forbid_unknown_fields=True):
    """How one tool's or publisher's table is recognised, and what its columns mean."""

    columns: dict[str, list[str]]
    signature: list[str | list[str]] = []
    steps: list[str] = []
    timezone: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    platform: str = "table"
    weeks: Literal["iso", "mmwr"] | None = None
    country: str | None = None
    replace: dict[str, dict[str, str]] = {}
    only: dict[str, str] = {}
    values: list[str] = []
    zeros_omitted: bool = False
    delay_days: int | None = None
    delay_key: list[str] = []
    credit: str | None = None
    measure: Measure | None = None
    threshold: float | None = None
    stated: frozenset[str] = frozenset()  # the fields of posts that a tool's own entry names

    def __post_init__(self) -> None:
        self.columns = {field: with_translations(*headers) for field, headers in self.columns.items()}

    @property
    def is_list(self) -> bool:
        """Whether a publisher's table has a row for each event."""
        return bool(self.signature) and not (self.measure or self.values or "value" in self.columns)

    def required(self) -> list[list[str]]:
        """The signature as groups of headers. A table needs one of each group."""
        return [[group] if isinstance(group, str) else group for group in self.signature]


@cache
def layouts(kind: Kind) -> dict[str, Layout]:
    """The layouts by their names, in the file's order."""
    found = msgspec.toml.decode(FILE.read_bytes(), type=dict[Kind, dict[str, Layout]])[kind]
    for layout in found.values():
        if kind == "posts" and layout.signature:
            own = {header for headers in layout.columns.values() for header in headers}
            rest = {field: [h for h in headers if h not in own] for field, headers in found[PLAIN].columns.items()}
            layout.stated, layout.columns = frozenset(layout.columns), rest | layout.columns
        elif kind == "events":
            layout.columns.setdefault("as_of", ["as_of"])
    return found


def layout_of(table: "Table", kind: Kind) -> tuple[str, Layout]:
    """The name and the layout of a table, which from here on assumes what the layout says of times and numbers."""
    for name, layout in layouts(kind).items():
        if layout.signature and all(table.find(*group) for group in layout.required()):
            table.assume(timezone=layout.timezone, date_order=layout.date_order, decimal=layout.decimal)
            return name, layout
    return PLAIN, layouts(kind)[PLAIN]


def known_headers(kind: Kind) -> list[str]:
    """The headers of all layouts, by which a table's header is told from a title above it."""
    own = (layout.columns[field] for layout in layouts(kind).values() for field in layout.stated or layout.columns)
    required = (group for layout in layouts(kind).values() for group in layout.required())
    return list({header for group in (*own, *required) for header in group})


def with_translations(*headers: str) -> list[str]:
    """The headers, with each @name replaced by every language's words for that name."""
    found = []
    for header in headers:
        if header.startswith("@"):
            found += [word for words in table_words() for word in words.headers.get(header[1:], [])]
        else:
            found.append(header)
    return found


def check_fields(fields: Iterable[str], kind: Kind = "posts") -> None:
    """Raise unless each is a field of a post, or of an event, that a column can hold."""
    known, what = layouts(kind)[PLAIN].columns, "A post" if kind == "posts" else "An event"
    for field in fields:
        if field not in known:
            raise InputError(f"{what} has no field {field!r}.{suggestion(field, known)} Fields: {', '.join(known)}.")
