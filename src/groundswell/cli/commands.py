"""The commands. Each imports what it needs when it is called, so that `--help` answers at once."""

import atexit
import gc
import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Exit, Option, Typer, confirm

import groundswell
from groundswell.core.errors import GroundswellError, InputError

if TYPE_CHECKING:
    from groundswell.core.results import Results
    from groundswell.pipeline.workspace import Workspace

app = Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Imports and Numba's compiler make millions of small objects. Python's own thresholds cost a tenth of their time.
_COLLECTION_THRESHOLDS = 50_000, 50

AsJson = Annotated[bool, Option("--json", help="Print it for programs.")]
Place = Annotated[str | None, Option(help="Only this place and those inside it, such as Texas, TX or Houston.")]
Kind = Annotated[str | None, Option(help="Only this kind, such as flood or other.")]
Since = Annotated[str | None, Option(metavar="TIME", help="From this date or time on.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"groundswell {groundswell.__version__}")
        raise Exit


@app.callback()
def options(
    context: Context,
    folder: Annotated[Path, Option("-C", metavar="FOLDER", help="Work in this folder.", show_default=False)] = Path(),
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Early warning from social media: forecasts known kinds of event, and detects unknown ones."""
    context.obj = folder
    if context.invoked_subcommand not in ("serve", "collect"):  # these run for weeks, and must free memory promptly
        gc.set_threshold(*_COLLECTION_THRESHOLDS)
        atexit.register(gc.freeze)  # spares the last collections


@contextmanager
def _workspace(folder: Path, summary: Callable[["Results", Path], str] | None = None) -> Iterator["Workspace"]:
    """A workspace that shows its progress. The summary of its results is printed at the end, also after a failure."""
    from groundswell.cli.progress import progress_bars
    from groundswell.pipeline.workspace import Workspace

    workspace = None
    try:
        with progress_bars() as progress:
            yield (workspace := Workspace(folder, progress=progress))
    finally:
        if summary and workspace and workspace.results:
            print(summary(workspace.results, workspace.report))


def _run(folder: Path, expire: bool = False, until: str | None = None) -> None:
    from groundswell.output.terminal import run_summary

    with _workspace(folder, run_summary) as workspace:
        workspace.run(expire, until)


@app.command()
def demo(context: Context, folder: Annotated[Path, Argument(help="A new or empty folder.")] = Path("demo")) -> None:
    """Try everything on simulated posts and events."""
    from groundswell.pipeline.compiling import compiling_ahead

    with compiling_ahead(at_once=True):
        from groundswell.cli.demo import write_demo

        write_demo(context.obj / folder)
        with _workspace(context.obj / folder) as workspace:
            workspace.backtest()
    _run(context.obj / folder)
    print(f"To open the desk: groundswell -C {shlex.quote(str(context.obj / folder))} serve")


@app.command()
def init(
    context: Context,
    files: Annotated[list[str] | None, Argument(help="Files, globs or folders of posts, events and counts.")] = None,
    topic: Annotated[list[str] | None, Option(help="Add a starter topic: flu, or a kind such as flood.")] = None,
    language: Annotated[list[str] | None, Option(help="The starter topics' language, such as en or ar.")] = None,
    timezone: Annotated[str, Option(help="Where days begin, such as America/New_York.")] = "UTC",
) -> None:
    """Write a groundswell.toml that fits your files."""
    from groundswell.cli.init import write_settings

    print(write_settings(context.obj, files or [], topic or [], language or [], timezone))


@app.command()
def ingest(context: Context) -> None:
    """Read new posts into the store."""
    from groundswell.cli.printing import ingest_text

    with _workspace(context.obj) as workspace:
        before, files = workspace.posts, workspace.ingest()
    print(ingest_text(files.to_dicts(), before, workspace.posts))


@app.command()
def run(
    context: Context,
    expire: Annotated[
        bool, Option("--expire", help="Let retention drop posts although the newest leap ahead.")
    ] = False,
    until: Annotated[
        str | None, Option(metavar="TIME", help="Run as if it were then. Nothing is sent or recorded.")
    ] = None,
) -> None:
    """Ingest, detect, forecast, and write the report."""
    _run(context.obj, expire, until)


def _print_answer(workspace: "Workspace", for_programs: object, text: str, as_json: bool) -> None:
    from groundswell.cli.answers import replay_notice

    print(json.dumps(for_programs, indent=2) if as_json else replay_notice(workspace.last_results()) + text)


@app.command()
def alerts(
    context: Context, place: Place = None, kind: Kind = None, since: Since = None, as_json: AsJson = False
) -> None:
    """List the alerts, from the latest."""
    from groundswell.cli.answers import alerts_text
    from groundswell.core.answers import for_json
    from groundswell.pipeline.queries.alerts import overviews

    workspace = groundswell.Workspace(context.obj)
    found = overviews(workspace.last_results(), workspace.alerts(place, kind, since)["id"])
    _print_answer(workspace, for_json(found), alerts_text(found, in_full=bool(since)), as_json)


@app.command()
def show(context: Context, id: Annotated[str, Argument(help="The alert's id.")], as_json: AsJson = False) -> None:
    """Tell an alert's story, with all its posts."""
    from groundswell.cli.answers import story_text

    workspace = groundswell.Workspace(context.obj)
    story = workspace.show(id)
    _print_answer(workspace, story.as_json(), story_text(story), as_json)


@app.command()
def search(
    context: Context,
    words: Annotated[list[str] | None, Argument(help="A post must have them all. Quote a phrase.")] = None,
    place: Place = None,
    kind: Kind = None,
    since: Since = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Up to this time, or to the end of this date.")] = None,
    limit: Annotated[int, Option(help="How many posts to list, up to 1,000.")] = 50,
    offset: Annotated[int, Option(help="How many newer posts to pass over.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Find posts, and count them over time and by place."""
    from groundswell.cli.answers import found_text

    workspace = groundswell.Workspace(context.obj)
    found = workspace.search(words or "", place, kind, since, until, limit=limit, offset=offset)
    _print_answer(workspace, found.as_json(), found_text(found, offset), as_json)


@app.command()
def why(
    context: Context,
    place: Annotated[str, Argument(help="Such as Texas, TX or Houston.")],
    date: Annotated[str, Argument(help="Such as 2024-01-31, or with a time.")],
    word: Annotated[str | None, Argument(help="A word, or a kind such as flood.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say why something raised no alert."""
    workspace = groundswell.Workspace(context.obj)
    found = workspace.why(place, date, word)
    _print_answer(workspace, found.as_json(), "\n".join(found.sentences), as_json)


@app.command()
def backtest(context: Context) -> None:
    """Replay the past, and score forecasts and detectors."""
    from groundswell.output.terminal import backtest_summary

    with _workspace(context.obj, backtest_summary) as workspace:
        workspace.backtest()


@app.command()
def collect(
    context: Context,
    service: Annotated[str, Argument(help="The service: bluesky, mastodon or rss.")],
    url: Annotated[str | None, Option(help="The server's endpoint, or one feed.")] = None,
    seconds: Annotated[float | None, Option(min=0, help="Stop after this long.")] = None,
) -> None:
    """Collect live posts into the inbox."""
    import logging

    from groundswell.pipeline.collect import collect

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("groundswell").setLevel(logging.INFO)
    print(collect(context.obj, service, url, seconds))


@app.command()
def status(
    context: Context,
    as_json: AsJson = False,
    check: Annotated[
        bool, Option("--check", help="Exit with status 1 if a source is quiet, or `run` is late or failed.")
    ] = False,
) -> None:
    """Say what is stored, and how the sources are doing."""
    from groundswell.cli.printing import status_text

    found = groundswell.Workspace(context.obj).status()
    print(json.dumps(found, indent=2) if as_json else status_text(found))
    problems = [f"gone quiet: {', '.join(found['quiet'])}"] if found["quiet"] else []
    if check and (problems := problems + found["failures"]):
        raise GroundswellError("\n".join(problems))


@app.command()
def forget(
    context: Context,
    author: Annotated[str | None, Option(metavar="ID", help="An author's id or handle.")] = None,
    before: Annotated[
        datetime | None, Option(metavar="DATE", formats=["%Y-%m-%d"], help="The first day to keep.")
    ] = None,
    file: Annotated[str | None, Option(metavar="PATH", help="A file of posts that was read.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove posts from the store and the outputs."""
    from groundswell.cli.printing import forget_question, forget_text

    if not (author or before or file):
        raise InputError("Say what to forget: --author ID, --before DATE or --file PATH.")
    request = author, before.date() if before else None, file
    if not yes:
        with _workspace(context.obj) as workspace:
            posts = workspace.forget(*request, dry_run=True)
        confirm(forget_question(posts, workspace.posts, *request), abort=True)
    with _workspace(context.obj) as workspace:
        removed = workspace.forget(*request)
    print(forget_text(removed, *request))


@app.command()
def mark(
    context: Context,
    id: Annotated[str, Argument(help="The alert's id, from the report or alerts.csv.")],
    judgement: Annotated[
        Literal["right", "wrong", "irrelevant"], Argument(help="Whether it was a real event, or real but of no use.")
    ],
    note: Annotated[str | None, Option(help="Why.")] = None,
    analyst: Annotated[str | None, Option(metavar="NAME", help="Who judged it.")] = None,
) -> None:
    """Record whether an alert was right."""
    with _workspace(context.obj) as workspace:
        workspace.mark(id, judgement, note, analyst)
    print(f"Marked {id} as {judgement}.")


@app.command()
def serve(
    context: Context,
    port: Annotated[int, Option(help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="Any address but loopback needs GROUNDSWELL_DESK_SECRET.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A reverse proxy's host name. It needs that secret too.")
    ] = None,
) -> None:
    """Open the desk, a web app for reading and judging alerts."""
    groundswell.Workspace(context.obj).serve(port, host, allow_host or ())


@app.command()
def notify(context: Context, test: Annotated[bool, Option("--test", help="Send a digest now.")] = False) -> None:
    """Try the notifications, which `run` sends."""
    if not test:
        raise InputError("`groundswell run` sends what is due. To send a digest now, use `groundswell notify --test`.")
    with _workspace(context.obj) as workspace:
        workspace.send_digest()
    print("The digest was sent.")
