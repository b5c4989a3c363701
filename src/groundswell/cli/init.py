"""`groundswell init`: a commented settings file that fits the user's files."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from math import ceil
from pathlib import Path

import polars as pl

from groundswell.cli import readings
from groundswell.cli.settings_text import settings_text
from groundswell.core.errors import InputError, suggestion
from groundswell.core.files import atomic
from groundswell.core.words import count, listing, plain
from groundswell.pipeline.folders import OUT, STORE
from groundswell.pipeline.levels import default_level
from groundswell.places import Locator
from groundswell.places.lookup import US_TERRITORIES
from groundswell.settings import FILE_NAME, validate
from groundswell.sources import Description, InputFile, TableOptions, describe, list_files, read_batches
from groundswell.sources.events import Events, WhichPlace, WhichValue, kind_of, load_events, read_counts
from groundswell.sources.events.snapshots import day_in_name
from groundswell.sources.events.values import step_of
from groundswell.text import tokenise
from groundswell.text.kinds import count_languages
from groundswell.text.languages import languages

_LANGUAGES = {code: language for code, language in languages().items() if language.starters}
_TOPICS = sorted({topic for language in _LANGUAGES.values() for topic in language.starters})
_HINTS = {  # in a file's name or publisher
    "flu": r"flu|\bili|cdc|grip",
    "protest": r"protest|unrest|acled|mercury",
    "disaster": r"\bfema\b|em-dat|storm events",
}
_LOOKED_AT = 20  # files of each pattern and ending
_FEW_COUNTRIES = 10
_ENOUGH_PLACES = 3  # to tell a country by: one name may be in several


@dataclass
class _Found:
    patterns: list[str] = field(default_factory=list)
    posts: list[InputFile] = field(default_factory=list)
    labelled: bool = False
    tables: dict[str, list[InputFile]] = field(default_factory=lambda: defaultdict(list))
    events: dict[str, Events] = field(default_factory=dict)  # by file name
    described: dict[str, Description] = field(default_factory=dict)
    keys: dict[str, dict[str, object]] = field(default_factory=lambda: defaultdict(dict))  # that a file's topic needs
    lines: list[str] = field(default_factory=list)  # what to tell the user


def write_settings(
    folder: Path, files: Sequence[str], topics: Sequence[str], codes: Sequence[str], timezone: str
) -> str:
    """Write the file, and return what to tell the user."""
    path = folder / FILE_NAME
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or move it away to start anew.")
    for option, given, choices in (("--topic", topics, _TOPICS), ("--language", codes, _LANGUAGES)):
        for wrong in set(given) - set(choices):
            raise InputError(f"{option} is one of {', '.join(choices)}, not {wrong!r}.{suggestion(wrong, choices)}")
    validate({"timezone": timezone}, "--timezone")
    found = _look(folder, files, TableOptions(timezone=timezone))
    sections, countries = _topics(found, topics, codes), _countries(found)
    if countries:
        found.lines.append(f"Only places in {listing(countries)} count, as in the events. See `countries`.")
    weekly = not found.posts and not found.patterns and {topic.get("period") for topic in sections.values()} == {"week"}
    neighbours = next((file.name for file in found.tables["neighbours"]), None)
    period = "week" if weekly else "day"
    text = settings_text(timezone, period, found.patterns, *_level(found), countries, neighbours, sections)
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    step = "groundswell run" if files else "groundswell collect bluesky, or name your files under [posts]"
    return "\n".join(
        [*("  " * line.startswith(" ") + plain(line) for line in found.lines), f"Wrote {path}. Next: {step}"]
    )


def _look(folder: Path, arguments: Sequence[str], options: TableOptions) -> _Found:
    found, named = _Found(), list[str]()
    for argument in arguments:
        if not (folder / argument).exists() and Path(argument).exists():  # typed from outside the workspace
            argument = str(Path(argument).resolve())
        if Path(argument).is_absolute() and Path(argument).is_relative_to(folder.resolve()):
            argument = os.path.relpath(argument, folder.resolve())
        files = list_files([argument], folder, [STORE, OUT])
        if not files:
            raise InputError(f"No file matches {argument}. Check the path, which is taken from {folder.resolve()}.")
        if snapshots := _as_snapshots(folder, argument, files, options):
            found.tables["events"].append(snapshots)
            found.lines += [*_read_events(found, snapshots, options), f"  {count(len(files), 'dated snapshot')}."]
        elif _holds_posts(found, argument, files, options):
            (named if (folder / argument).is_file() else found.patterns).append(argument)
    found.patterns += _as_globs(folder, named)
    return found


def _as_snapshots(folder: Path, argument: str, files: Sequence[InputFile], options: TableOptions) -> InputFile | None:
    """A folder as one event file, if it holds nothing but event files with dates in their names."""
    is_dated = (folder / argument).is_dir() and all(day_in_name(file.name) for file in files)
    if is_dated and all(
        kind_of(file.location, options) == "events" for file in files[:: ceil(len(files) / _LOOKED_AT)]
    ):
        return InputFile(Path(argument).as_posix(), str(folder / argument), "", 0)
    return None


def _holds_posts(found: _Found, argument: str, files: Sequence[InputFile], options: TableOptions) -> bool:
    """Look at some files of each ending, so that an event list is found among a year of posts."""
    endings, known = defaultdict(list), len(found.posts)
    for file in files:
        endings[Path(file.name).suffix].append(file)
    sample = [file for same in endings.values() for file in same[:: ceil(len(same) / _LOOKED_AT)]]
    formats = [format for file in sample if (format := _look_at(found, file, options))]
    if posts := found.posts[known:]:
        found.lines.append(f"{argument}: posts ({', '.join(dict.fromkeys(formats))})")
        alike = {
            repr((found.described[file.name].format, found.described[file.name].fields)): file for file in posts[::-1]
        }
        for file in reversed(alike.values()):
            description = found.described[file.name]
            found.lines += [f"  {file.name} ({description.format})"] if len(files) > 1 else []
            found.lines += readings.of_posts(file, description, options)
    return bool(formats)


def _look_at(found: _Found, file: InputFile, options: TableOptions) -> str | None:
    """The format of a file of posts. Any other file is noted as what it is."""
    description = found.described[file.name] = describe(file, options)
    kind = kind_of(file.location, options) if description.columns or not description.is_posts else None
    if kind == "events" or (kind and not description.is_posts):  # events with titles would pass for posts too
        found.tables[kind].append(file)
        found.lines += _read_events(found, file, options) if kind == "events" else [f"{file.name}: {kind}"]
        if kind == "counts":
            with suppress(InputError):  # `run` reports it
                found.keys[file.name] |= _period(read_counts(file.location, options, warn=lambda _: None))
        return None
    if not description.is_posts and not description.columns:
        raise InputError(description.problem or f"{file.name} holds no posts, events or counts.")
    found.labelled |= description.has_location
    if description.is_posts:
        found.posts.append(file)
    found.lines += filter(None, [description.problem])
    return description.format


def _read_events(found: _Found, file: InputFile, options: TableOptions) -> list[str]:
    """What to say of an event file. A fault does not stop `init`, since the remedy may be a setting."""
    columns, location, questions = dict[str, str](), None, list[str]()
    while True:  # with a stand-in for each answer that is lacking, the rest of the file can still be shown
        try:
            events = found.events[file.name] = load_events(file.location, options, columns, location)
            break
        except InputError as error:
            questions.append(f"  {error}")
            if isinstance(error, WhichValue) and error.choices and not columns:
                columns = {"value": error.choices[0]}
            elif isinstance(error, WhichPlace) and not location:
                location = "(to be named)"
            else:
                return [f"{file.name}: events", *questions]
    records, keys = events.records, found.keys[file.name]
    if columns and events.publisher:
        keys["columns"] = columns
        questions.append(f"  The settings name {columns['value']}. Change that if another is meant.")
    keys |= _period(records)
    if events.has_several_series:
        keys["types"] = records["type"].drop_nulls().head(1).to_list()
        types = listing(list(map(repr, records["type"].drop_nulls().unique().sort())), 12)
        questions.append(f"  It holds several series: {types}. `types` names the file's first. Change that at will.")
    span = [f"{records['date'].min()!s} to {records['last_date'].max()!s}"] if records.height else []
    shape = "a list" if events.shape == "list" else "a status table"
    about = filter(None, [events.publisher, count(records.height, "record"), *span])
    return [f"{file.name}: events ({', '.join(about)}), read as {shape}", *readings.of_events(events), *questions]


def _period(rows: pl.DataFrame) -> dict[str, str]:
    """The setting for rows that are months, or weeks. They are weeks too if nine in ten dates follow by one."""
    longest = rows.select((pl.col("last_date") - pl.col("date").dt.date()).dt.total_days().max()).item() or 0
    if longest > 7 or step_of(rows["date"]) == "month":
        return {"period": "month"}
    gaps = rows["date"].unique().sort().diff().drop_nulls()
    is_weekly = longest > 1 or (len(gaps) > 1 and (gaps == timedelta(7)).sum() >= 0.9 * len(gaps))
    return {"period": "week"} if is_weekly else {}


def _level(found: _Found) -> tuple[str, bool]:
    """The size of a location, and whether the files settle it. Events that name their areas are placed by those."""
    if found.labelled or (found.tables["counts"] and not found.posts):
        return default_level(True), found.labelled
    named = {field for events in found.events.values() for field in events.headers}
    countries = [events.records["country"] == events.records["location"] for events in found.events.values()]
    if countries and all(len(same) and same.fill_null(False).all() for same in countries):
        return "country", True
    return default_level(False), bool(found.posts) or "state" in named


def _countries(found: _Found) -> list[str]:
    """The countries of the events, if every file shows them and they are few."""
    if found.labelled or not found.posts:
        return []
    named = [_countries_of(events) for events in found.events.values()]
    countries = sorted({name for names in named for name in names})
    if "US" in countries:
        countries = [name for name in countries if name not in US_TERRITORIES]
    if not all(named) or len(countries) > _FEW_COUNTRIES:
        return []
    try:
        Locator("state", countries).check()
    except InputError:
        return []
    return countries


def _countries_of(events: Events) -> list[str]:
    """Those that it names, or else the one in which all its places lie."""
    if named := events.records["country"].drop_nulls().unique().to_list():
        return named
    places = events.records["location"].drop_nulls().unique().sort()
    if len(places) < _ENOUGH_PLACES:
        return []
    countries = Locator("as-given").describe(places)["country"].unique().to_list()
    return countries if len(countries) == 1 and countries[0] else []


def _as_globs(folder: Path, names: list[str]) -> list[str]:
    """Several files that are all of their kind in a folder become a glob, which also finds tomorrow's."""
    groups = defaultdict(list)
    for name in names:
        groups[Path(glob.escape(str(Path(name).parent)), f"*{Path(name).suffix}").as_posix()].append(name)
    patterns = []
    for pattern, members in groups.items():
        whole = len(members) > 2 and len(list_files([pattern], folder)) == len(members)
        patterns += [pattern] if whole else members
    return patterns


def _language(files: Sequence[InputFile]) -> str:
    """The starter topics' language that most of the first posts may be in, or English."""
    batch = None
    with suppress(InputError):  # it has been shown with the file
        batch = next(read_batches(files[0]), None) if files else None
    if not batch:
        return "en"
    posts = count_languages(tokenise(batch.posts["text"].head(2000)))
    return max(_LANGUAGES, key=lambda code: (posts[code], code == "en"))


def _topics(found: _Found, asked: Sequence[str], codes: Sequence[str]) -> dict[str, dict[str, object]]:
    topics: dict[str, dict[str, object]] = {name: {} for name in asked}
    for key in ("events", "counts"):
        for file in found.tables[key]:
            events = found.events.get(file.name)
            about = f"{file.name} {events and events.publisher}"
            free = [name for name, topic in topics.items() if key not in topic]
            hinted = [name for name, hint in _HINTS.items() if re.search(hint, about, re.IGNORECASE)]
            own = re.sub(r"\W+", "-", Path(file.name).name.partition(".")[0]).lower()
            names = [name for name in hinted if name in free] + (free if len(free) == 1 else []) + hinted + [own]
            name = next((name for name in names if key not in topics.get(name, {})), f"{own}-{len(topics)}")
            topics.setdefault(name, {})[key] = file.name
            is_monthly = topics[name].get("period") == "month"  # which weekly counts do not change
            topics[name] |= found.keys[file.name] | ({"period": "month"} if is_monthly else {})
            if events and name == "protest" and (types := _protest_types(events)):
                topics[name]["types"] = types
                found.lines.append(f"Topic {name}: of the types in {file.name}, it counts {listing(types)}.")
    for name, topic in topics.items():
        if name in _TOPICS and "counts" not in topic:
            codes = codes or [_language(found.posts)]
            starters = [_LANGUAGES[code].starters[name] for code in codes if name in _LANGUAGES[code].starters]
            topic |= {
                key: list(dict.fromkeys(w for starter in starters for w in starter.get(key, [])))
                for key in ("seeds", "keywords", "exclude")
            }
            found.lines.append(f"Topic {name}: starter words in {' and '.join(codes)}. Read and adapt them.")
        elif "counts" not in topic:
            found.lines.append(f"Topic {name}: add its `seeds`, so that the posts count in its forecasts.")
    if not topics:
        found.lines.append("No topic, so `run` detects events but forecasts none. The settings show how to add one.")
    return topics


def _protest_types(events: Events) -> list[str]:
    """Those of a file's types that are protests, if it also has others, such as ACLED's battles."""
    types = events.records["type"].drop_nulls().unique().sort()
    protests = types.filter(types.str.contains(r"(?i)protest|\briot|unrest|demonstration|manifesta"))
    return protests.to_list() if len(protests) < len(types) else []
