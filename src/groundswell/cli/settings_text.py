"""The commented settings file that `groundswell init` writes."""

import json
import textwrap


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    items = ", ".join(_toml(item).replace(" ", "\0") for item in value)  # so that no line breaks inside an item
    lines = textwrap.wrap(items, 110, break_long_words=False, break_on_hyphens=False)
    text = "".join(lines) if len(lines) < 2 else "\n" + textwrap.indent("\n".join(lines), "    ") + ",\n"
    return "[" + text.replace("\0", " ") + "]"


def settings_text(
    timezone: str,
    period: str,
    files: list[str],
    level: str,
    level_is_known: bool,
    countries: list[str],
    neighbours: str | None,
    topics: dict[str, dict[str, object]],
) -> str:
    sections = [
        f"[topics.{name if name.isascii() else _toml(name)}]\n"
        + "".join(f"{key} = {_toml(value)}\n" for key, value in topic.items())
        + "".join(f"# {line}\n" for key, line in _TOPIC_KEYS.items() if key not in topic and "counts" not in topic)
        + (_FORECAST_KEYS if "events" in topic else "")
        for name, topic in topics.items()
    ]
    example = "".join(f"# {line}\n" for line in ("[topics.flood]", *_TOPIC_KEYS.values()))
    return _TEMPLATE.format(
        timezone=_toml(timezone),
        period=_toml(period),
        files=_toml(files),
        level=f"{'' if level_is_known else '# '}level = {_toml(level)}",
        countries=f"countries = {_toml(countries)}" if countries else '# countries = ["US"]',
        neighbours=f"neighbours = {_toml(neighbours)}\n" if neighbours else "",
        topics="\n".join(sections) or example,
    )


_TOPIC_KEYS = {
    "seeds": 'seeds = ["flood", "flooding"]  # the query that each day\'s keywords grow from',
    "events": 'events = "events.csv"  # location,date of what happened; without it the topic is only watched',
}
_FORECAST_KEYS = """\
# location = "Fortaleza"  # for an event file that names no place
# report_delay = 3  # periods until an event is in the file. Default: 1, or the publisher's usual delay
# lead = 1  # forecast this many periods ahead
"""
_TEMPLATE = """\
# Paths are relative to this folder. docs/settings.md in groundswell's source lists every key.
timezone = {timezone}  # where days begin, such as "America/New_York"
period = {period}  # hour, day or week

[posts]
files = {files}  # files, globs, folders and s3:// URLs
# filtered = true  # if they are the results of a keyword query
# columns = {{ text = "message", time = "posted" }}  # a table's columns, if their names are not recognised

[places]
{level}  # as-given (the `location` column), city, county, state or country
{neighbours}{countries}  # places many more posts, and more of them rightly
# watch = ["Ohio"]  # alerts and the report cover only these

[detect]
alerts_per_day = 1  # to expect on an ordinary day, over all places together
# mute = ["sunset"]  # words, hashtags, link domains and authors

# [[rules]]  # raises an alert from the first post on, outside the budget
# words = ["tornado"]  # or kinds = ["flood"]
# places = ["Tennessee"]

{topics}
# [backtest]
# test_from = 2024-01-01  # default: the last third of the data

# [notify]
# urls = ["${{ALERT_MAIL}}"]  # Apprise URLs; secrets come from the environment
# digest = "monday"  # daily, a weekday, or never
"""
