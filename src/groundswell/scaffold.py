"""`groundswell init`: a commented settings file that fits the user's files."""

import glob
import json
import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from groundswell.config import FILE_NAME, validate
from groundswell.errors import InputError, suggestion
from groundswell.events import kind_of, load_events
from groundswell.job import OUT, STORE
from groundswell.report.words import count, plain
from groundswell.sources import InputFile, TableOptions, describe, list_files, read_batches
from groundswell.starters import STARTERS
from groundswell.store import atomic
from groundswell.text.stopwords import BY_LANGUAGE

_TOPICS, _LANGUAGES = (sorted(set(part)) for part in zip(*STARTERS, strict=True))
_HINTS = {"flu": r"flu|\bili|cdc|grip", "protest": r"protest|unrest|acled|mercury"}  # in a file's name or publisher
_LOOKED_AT = 20  # files of each pattern


@dataclass
class _Found:
    patterns: list[str] = field(default_factory=list)
    posts: list[InputFile] = field(default_factory=list)
    labelled: bool = False
    tables: dict[str, list[InputFile]] = field(default_factory=lambda: defaultdict(list))
    lines: list[str] = field(default_factory=list)  # what to tell the user


def write_settings(
    folder: Path, files: Sequence[str], topics: Sequence[str], languages: Sequence[str], timezone: str
) -> str:
    """Write the file, and return what to tell the user."""
    path = folder / FILE_NAME
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or move it away to start anew.")
    for option, given, choices in (("--topic", topics, _TOPICS), ("--language", languages, _LANGUAGES)):
        for wrong in set(given) - set(choices):
            raise InputError(f"{option} is one of {', '.join(choices)}, not {wrong!r}.{suggestion(wrong, choices)}")
    validate({"timezone": timezone}, "--timezone")
    found = _look(folder, files, TableOptions(timezone=timezone))
    sections = _topics(found, topics, languages)
    with atomic(path) as temporary:
        temporary.write_text(_text(found, timezone, sections), encoding="utf-8")
    step = "groundswell run" if files else "groundswell collect bluesky, or name your files under [posts]"
    return "\n".join([*map(plain, found.lines), f"Wrote {path}. Next: {step}"])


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
        if any([_is_posts(found, file, options) for file in files[:_LOOKED_AT]]):  # noqa: C419 - each is looked at
            (named if (folder / argument).is_file() else found.patterns).append(argument)
    found.patterns += _as_globs(folder, named)
    return found


def _is_posts(found: _Found, file: InputFile, options: TableOptions) -> bool:
    description = describe(file, options)
    if kind := None if description.is_posts else kind_of(file.location, options):
        found.tables[kind].append(file)
        found.lines.append(f"{file.name}: {kind}")
        return False
    if not description.is_posts and not description.columns:
        raise InputError(description.problem or f"{file.name} holds no posts, events or counts.")
    found.labelled |= description.has_location
    found.posts += [file] * description.is_posts
    if description.problem or len(found.posts) <= 5:
        found.lines.append(description.problem or f"{file.name}: posts ({description.format})")
    return True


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
    """The starter topics' language whose function words the first posts use most."""
    batch = next(read_batches(files[0]), None) if files else None
    words = " ".join(batch.posts["text"].head(2000)).lower().split() if batch else []
    return max(BY_LANGUAGE, key=lambda language: sum(map(set(BY_LANGUAGE[language]).__contains__, words)))


def _topics(found: _Found, asked: Sequence[str], languages: Sequence[str]) -> dict[str, dict[str, object]]:
    topics: dict[str, dict[str, object]] = {name: {} for name in asked}
    for key in ("events", "counts"):
        for file in found.tables[key]:
            about = f"{file.name} {load_events(file.location, TableOptions()).publisher if key == 'events' else ''}"
            free = [name for name, topic in topics.items() if key not in topic]
            hinted = [name for name, hint in _HINTS.items() if re.search(hint, about, re.IGNORECASE)]
            own = re.sub(r"\W+", "-", Path(file.name).name.partition(".")[0]).lower()
            names = [name for name in hinted if name in free] + (free if len(free) == 1 else []) + hinted + [own]
            name = next((name for name in names if key not in topics.get(name, {})), f"{own}-{len(topics)}")
            topics.setdefault(name, {})[key] = file.name
    for name, topic in topics.items():
        if name in _TOPICS and "counts" not in topic:
            languages = languages or [_language(found.posts)]
            starters = [STARTERS[name, language]._asdict() for language in languages]
            topic |= {key: list(dict.fromkeys(w for starter in starters for w in starter[key])) for key in starters[0]}
            found.lines.append(f"Topic {name}: starter words in {' and '.join(languages)}. Read and adapt them.")
        elif "counts" not in topic:
            found.lines.append(f"Topic {name}: add its `seeds`, so that the posts count in its forecasts.")
    if not topics:
        found.lines.append(
            f"No topic yet. There are {count(len(_TOPICS), 'starter')}: `init --topic flu --topic protest`."
        )
    return topics


def _toml(value: object) -> str:
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    items = ", ".join(_toml(item).replace(" ", "\0") for item in value)  # so that no line breaks inside an item
    lines = textwrap.wrap(items, 110, break_long_words=False, break_on_hyphens=False)
    text = "".join(lines) if len(lines) < 2 else "\n" + textwrap.indent("\n".join(lines), "    ") + ",\n"
    return "[" + text.replace("\0", " ") + "]"


def _text(found: _Found, timezone: str, topics: dict[str, dict[str, object]]) -> str:
    level = "as-given" if found.labelled or (found.tables["counts"] and not found.posts) else "state"
    neighbours = [f"neighbours = {_toml(file.name)}\n" for file in found.tables["neighbours"]]
    sections = [
        f"[topics.{name if name.isascii() else _toml(name)}]\n"
        + "".join(f"{key} = {_toml(value)}\n" for key, value in topic.items())
        + "".join(f"# {line}\n" for key, line in _TOPIC_KEYS.items() if key not in topic and "counts" not in topic)
        + "# lead = 1  # forecast this many periods ahead\n"
        for name, topic in topics.items()
    ]
    example = "".join(f"# {line}\n" for line in ("[topics.flood]", *_TOPIC_KEYS.values()))
    return _TEMPLATE.format(
        timezone=_toml(timezone),
        files=_toml(found.patterns),
        level=f"{'' if found.labelled or found.posts else '# '}level = {_toml(level)}",
        neighbours="".join(neighbours[:1]),
        topics="\n".join(sections) or example,
    )


_TOPIC_KEYS = {
    "seeds": 'seeds = ["flood", "flooding"]  # the query that each day\'s keywords grow from',
    "events": 'events = "events.csv"  # location,date of what happened; without it the topic is only watched',
}
_TEMPLATE = """\
# Paths are relative to this folder. docs/settings.md in groundswell's source lists every key.
timezone = {timezone}  # where days begin, such as "America/New_York"
period = "day"  # hour, day or week

[posts]
files = {files}  # files, globs, folders and s3:// URLs
# filtered = true  # if they are the results of a keyword query
# columns = {{ text = "message", time = "posted" }}  # a table's columns, if their names are not recognised

[places]
{level}  # as-given (the `location` column), city, state or country
{neighbours}# countries = ["US"]  # places many more posts, and more of them rightly
# watch = ["Ohio"]  # alerts and the report cover only these

[detect]
alerts_per_day = 1  # to expect on an ordinary day, over all places together
# mute = ["sunset"]  # words, hashtags, link domains and authors

{topics}
# [backtest]
# test_from = 2024-01-01  # default: the last third of the data

# [notify]
# urls = ["${{ALERT_MAIL}}"]  # Apprise URLs; secrets come from the environment
# digest = "monday"  # daily, a weekday, or never
"""
