"""`status`, `ingest` and `forget` in words."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

from rich.filesize import decimal

from groundswell.core.words import count, listing, plain
from groundswell.output.terminal import dropped_sentences

MOST_FILES = 5


def _skipped(files: Sequence[dict[str, Any]]) -> list[str]:
    damaged = sorted((file for file in files if file["skipped"]), key=lambda file: -file["skipped"])
    lines = [f"{f['file']}: skipped {count(f['skipped'], 'record')}, first at {f['example']}" for f in damaged]
    if rest := damaged[MOST_FILES:]:
        records = count(sum(file["skipped"] for file in rest), "record")
        lines[MOST_FILES:] = [f"{count(len(rest), 'more file')}: skipped {records}. `status --json` lists them all."]
    return lines


def _set_aside(files: Sequence[dict[str, Any]]) -> list[str]:
    problems = [file["problem"] for file in files if file["problem"]]
    if len(problems) > MOST_FILES:
        return [
            *problems[:MOST_FILES],
            f"{count(len(problems) - MOST_FILES, 'more file')}. `status --json` lists them.",
        ]
    return problems


def ingest_text(files: Sequence[dict[str, Any]], before: int, after: int) -> str:
    read = [file for file in files if not file["problem"]]
    posts, *dropped = (sum(file[key] for file in read) for key in ("posts", "copies", "barred", "notices"))
    sentences = [f"Read {count(posts, 'post')} from {count(len(read), 'file')}."] if read else []
    sentences += dropped_sentences(*dropped)
    sentences.append(f"The store holds {count(after, 'post')} ({after - before:+,}).")
    lines = [*_skipped(files), *(f"Set aside: {line}" for line in _set_aside(files)), " ".join(sentences)]
    return "\n".join(map(plain, lines))


def forget_question(posts: int, stored: int, author: str | None, before: date | None, file: str | None) -> str:
    kinds = [
        (author, f"those by {author}"),
        (before, f"those before {before}"),
        (file, f"those that only {file} brought"),
    ]
    chosen = listing([words for given, words in kinds if given])
    return f"This removes {posts:,} of {count(stored, 'stored post')}: {chosen}. Go on?"


def forget_text(removed: int, author: str | None, before: date | None, file: str | None) -> str:
    sentences = [f"Removed {removed:,} from the stored posts."]
    if author and removed:
        sentences.append(f"No post by {author} will be stored again.")
    elif author:
        sentences.append(
            f"No stored post has the author or handle {author}. Posts under exactly that name will be left out. If you"
            " expected some, give the author's id or handle as the posts' files or the service spell it."
        )
    if before:
        sentences.append(f"No post before {before} will be stored again.")
    if file:
        sentences.append(f"The next run reads {file} again if it is there and the settings name it.")
    return " ".join(sentences)


def _when(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def status_text(status: dict[str, Any]) -> str:
    span = f", from {status['first']} to {status['last']}" if status["first"] else ""
    gaps = [gap["first"] + (f" to {gap['last']}" if gap["last"] != gap["first"] else "") for gap in status["gaps"]]
    ways = ", ".join(f"{way} {share:.0%}" for way, share in status["placed_by"].items())
    size, cache, growth = (decimal(status[key]) for key in ("bytes", "cache_bytes", "bytes_per_day"))
    rows = [
        ("Posts", f"{status['posts']:,}{span}"),
        ("Gaps", listing(gaps[::-1], 8) or ("none" if span else "")),
        (
            "Partly covered",
            listing([f"{part['date']} ({part['share']:.0%})" for part in status["partly_heard"][::-1]], 8),
        ),
        ("Stopped posting", listing([f"{p['location']} (since {p['last']})" for p in status["stopped_locations"]], 8)),
        ("Placed by", ways and f"{ways} (of the last four weeks' posts)"),
        *(
            ("Unplaced", f"{part['posts']:,} ({part['share']:.0%}): {part['meaning']}. {part['remedy']}")
            for part in status["unplaced"]
        ),
        ("Locations", f"{status['locations']:,}" if span else ""),
        ("Too thin to watch", listing(status["thin_locations"], 20, "; ")),
        ("Files read", f"{len(status['files']):,}"),
        *(("Bad records", line) for line in _skipped(status["files"])),
        *(("Set aside", line) for line in _set_aside(status["files"])),
        ("Size", f"{size}, of which {cache} is cache; a day adds about {growth}" if span else ""),
        ("Last run", _when(status["last_run"]) if status["last_run"] else "none"),
        *(("Failure", failure) for failure in status["failures"]),
        ("Inbox", f"{count(status['inbox_files'], 'file')} waiting" if status["inbox_files"] else ""),
        *(
            (
                "Collector",
                f"{c['source']} last saw a post at {_when(c['last_heard'])}{' and has gone quiet' * c['quiet']}",
            )
            for c in status["collectors"]
        ),
    ]
    width = max(len(label) for label, value in rows if value)
    return "\n".join(f"{label:<{width}}  {plain(value)}" for label, value in rows if value)
