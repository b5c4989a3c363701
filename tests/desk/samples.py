"""Posts with an earthquake in Birch, two parades, and after the first run a flood in Elm."""

import html

import polars as pl
from support import day, stream

MARKUP = '</p><img src=x onerror="alert(1)"><script>alert(2)</script>'  # a table holds it escaped
FORMULA = "=1+1 the earthquake shook my house"


def _event(number, place, texts):
    rows = [
        (f"{place}{number}-{n}", day(number + 0.3 + n / 100), text, f"w{place}{number}-{n}", place)
        for n, text in enumerate(texts)
    ]
    return pl.DataFrame(rows, ["id", "time", "text", "author", "location"], orient="row")


_chatter = stream(days=37, per_day=60, events=()).with_columns(pl.col("text").str.replace_all("flu", "bado"))
_endings = _chatter["text"].head(25).to_list()
_quakes = [f"just felt an earthquake {ending}" for ending in _endings]
POSTS = pl.concat(
    [
        _chatter,
        _event(29, "Alder", [f"carnival floats beads {ending}" for ending in _endings[:10]]),
        _event(33, "Birch", [*_quakes, f"earthquake {html.escape(MARKUP)} {'long' * 100}", FORMULA]),
        _event(35, "Cedar", [f"carnival trombones confetti {ending}" for ending in _endings[:20]]),
        _event(35, "Elm", ["flooding has closed the road to the carnival", "back from the carnival"]),
        _event(36, "Elm", [f"the street is flooded, flash flooding {ending}" for ending in _endings]),
    ]
).with_columns(
    url=pl.col("id").replace_strict(
        {"Birch33-0": "https://example.org/0", "Birch33-1": "javascript:alert(1)"}, default=None
    )
)
