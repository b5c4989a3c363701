"""How long an analyst waits for an answer: uv run python benchmarks/desk.py [--large] [--folder FOLDER]

The store holds a million posts of 30 days, and all dates are searched. With --large it holds 30 million, needs 10 GB,
and the last week is searched. A store in FOLDER is kept, and used again.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx
import streams
from common import GROUNDSWELL, measure, measure_process, show

import groundswell as gs

REPEATS = 3


def build(folder, per_day, days):
    """A workspace that has run. Each day's file is deleted once it is stored."""
    for day in range(days):
        if not (done := folder / f"stored/{day}").exists():
            gs.Workspace(streams.write(folder, per_day, [day])).ingest()
            shutil.rmtree(folder / "posts")
            (folder / "posts").mkdir()
            done.mkdir(parents=True)
    (folder / "groundswell.toml").write_text('[topics.flu]\nseeds = ["flu", "influenza"]\n')
    measure_process([GROUNDSWELL, "-C", folder, "run"])
    return gs.Workspace(folder)


def searches():
    """Each search's name, words and options."""
    words = streams.vocabulary()
    return [
        ("a rare word", [words[400_000]], {}),
        ("a word in 1 post of 200", ["flu"], {}),
        ("the commonest word", [words[0]], {}),
        ("the two commonest, as a phrase", [f"{words[0]} {words[1]}"], {}),
        ("two words in one place", ["flu", words[0]], {"place": "Ward 3"}),
        ("a kind", [], {"kind": "disease"}),
        ("a domain", ["example.org"], {}),
        ("every post, far down the list", [], {"offset": 100_000}),
        ("1,000 posts from all days", ["influenza"], {"limit": 1000}),
    ]


def timed(workspace, name, call, arguments):
    found = call()
    shell, peak = measure_process([GROUNDSWELL, "-C", workspace.folder, *arguments])
    warm = statistics.median(measure(call)[0] for _ in range(REPEATS))
    return {"query": name, "posts": getattr(found, "total", None), "warm, s": warm, "shell, s": shell, "MiB": peak}


def queries(workspace, since, last):
    for name, words, options in searches():
        options |= {"since": since} if since else {}
        arguments = ["search", *words, *(f"--{option}={value}" for option, value in options.items())]
        yield timed(workspace, f"search: {name}", partial(workspace.search, words, **options), arguments)
    yield timed(workspace, "alerts", partial(workspace.alerts, "Ward 3"), ["alerts", "--place=Ward 3"])
    for id in workspace.alerts().sort("posts")["id"].tail(1):
        yield timed(workspace, "show", partial(workspace.show, id), ["show", id])
    yield timed(workspace, "why", partial(workspace.why, "Ward 3", last, "flu"), ["why", "Ward 3", last, "flu"])


def pages(workspace, since, last):
    """The desk's pages, the first time that each is asked for and then again."""
    alert = f"/alerts/{workspace.alerts().sort('posts')['id'][-1]}"
    paths = {path: (path, {}) for path in ("/", "/forecasts", "/record", "/health", "/changes")}
    paths |= {
        "queue of one place": ("/", {"place": "Ward 3"}),
        "alert": (alert, {}),
        "export": (f"{alert}/posts.csv", {}),
    }
    for name, words, options in searches():
        if not options.keys() & {"offset", "limit"}:
            query = {"q": " ".join(f'"{word}"' for word in words), "since": since or "", **options}
            paths[f"search: {name}"] = ("/search", query)
    paths["why"] = ("/why", {"place": "Ward 3", "date": last, "word": "flu"})
    command = [GROUNDSWELL, "-C", workspace.folder, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx.Client(base_url=server.stdout.readline().split()[4], trust_env=False, timeout=60) as desk:
                for name, (path, query) in paths.items():
                    yield timed_page(name, partial(desk.get, path, params=query))
                yield timed_page("judging", partial(desk.post, f"{alert}/mark", data={"judgement": "irrelevant"}))
                yield timed_page("alert, with the offer to mute", partial(desk.get, alert))
                desk.post(f"{alert}/mark", data={"judgement": "right"})
        finally:
            server.terminate()


def timed_page(name, ask):
    seconds = []
    for _ in range(1 + REPEATS):
        answer = ask()
        assert not answer.is_error, answer.text
        seconds.append(answer.elapsed.total_seconds())
    return {"page": name, "first, s": seconds[0], "again, s": statistics.median(seconds[1:])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--folder", type=Path, help="where to keep the store")
    parser.add_argument("--days", type=int, default=30)
    options = parser.parse_args()
    last = streams.START.date() + timedelta(options.days - 1)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = build(options.folder or Path(scratch), 1_000_000 if options.large else 33_334, options.days)
        since = last - timedelta(6) if options.large else None
        show(f"Queries on {workspace.posts:,} posts", queries(workspace, since, last))
        show("The desk's pages", pages(workspace, since, last))


if __name__ == "__main__":
    main()
