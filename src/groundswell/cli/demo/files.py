"""Writes the demo's workspace."""

from pathlib import Path

from groundswell.cli.demo.posts import simulate_posts
from groundswell.cli.demo.world import World
from groundswell.core.errors import InputError
from groundswell.core.files import atomic
from groundswell.settings import FILE_NAME
from groundswell.text.languages import languages

_MADE_BY_RUNS = {"store", "out"}
_SETTINGS = """\
# A demo. Its places are real; its posts, authors and events are all simulated.
title = "Groundswell demo"
simulated = true

[posts]
files = ["posts.csv"]

[places]
level = "state"
countries = ["US"]

[detect]
alerts_per_day = 1

[topics.flu]
seeds = {flu[seeds]}
keywords = "flu-keywords.txt"
exclude = {flu[exclude]}
events = "flu-outbreaks.csv"  # a status table: 1 or 0 for every state and day
report_delay = 7

[topics.protest]
seeds = {protest[seeds]}
keywords = "protest-keywords.txt"
exclude = {protest[exclude]}
events = "protests.csv"  # a list: a row for each event

[backtest]
refit = "never"  # quicker than the default, which fits again as often as `run` does
# Uncomment this line, and `groundswell backtest` also compares the detectors, and takes several times as long.
# events = "known-events.csv"
"""


def write_demo(folder: Path) -> None:
    """Write the demo into a new folder, or complete an earlier one. No file is ever overwritten."""
    files = {folder / name: text.encode() for name, text in _files().items()}
    if other := _foreign_entry(folder, files):
        raise InputError(
            f"{other} is not the demo's, and would be in its way. Name a new folder: `groundswell demo FOLDER`."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        if not path.exists():
            with atomic(path) as temporary:
                temporary.write_bytes(content)


def _files() -> dict[str, str]:
    world = World()
    topics = {topic: languages()["en"].starters[topic] for topic in ("flu", "protest")}
    return {
        FILE_NAME: _SETTINGS.format(**topics),
        **{f"{topic}-keywords.txt": "\n".join([*starter["keywords"], ""]) for topic, starter in topics.items()},
        "flu-outbreaks.csv": world.flu_table().write_csv(),
        "protests.csv": world.protest_list().write_csv(),
        "known-events.csv": world.known_events().write_csv(),
        "posts.csv": simulate_posts(world).write_csv(datetime_format="%Y-%m-%dT%H:%M:%SZ"),
    }


def _foreign_entry(folder: Path, files: dict[Path, bytes]) -> Path | None:
    """The first thing in the folder that an earlier demo did not leave there as it is."""
    if folder.is_file():
        return folder
    ours = _MADE_BY_RUNS if (folder / FILE_NAME).exists() else set()
    for path in sorted(folder.glob("[!.]*")):
        if path.name not in ours and not (path in files and path.is_file() and path.read_bytes() == files[path]):
            return path
    return None
