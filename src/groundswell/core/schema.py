"""The tables that pass between layers. A `period` column is numbered by a `Clock`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from numpy.typing import NDArray

TIME = pl.Datetime("us", "UTC")
WORDS = pl.List(pl.String)


def declare(columns: Mapping[str, Any]) -> pl.Schema:
    """A schema, from a mix of data types and their classes, which type checkers refuse in `pl.Schema` itself."""
    return pl.Schema(columns)


# A post as read. Only id, time and text are never null: what a source lacks is null, not zero or empty.
POSTS = declare(
    {
        "id": pl.String,
        "time": TIME,
        "text": pl.String,
        "author": pl.String,  # the platform's stable id
        "location": pl.String,  # a table's own place label, for level = "as-given"
        "platform": pl.String,  # twitter, bluesky, mastodon, reddit, telegram, rss or table
        "edited": TIME,
        "alias": pl.String,  # a second id that deletes and replies use: a Mastodon server's own
        "handle": pl.String,  # the author as `mentions` spell them, in lower case
        "language": pl.String,
        "reply_to": pl.String,  # an id or an alias
        "repost_of": pl.String,
        "mentions": WORDS,  # lower case, without @
        "hashtags": WORDS,  # without #
        "links": WORDS,
        "followers": pl.Int32,
        "following": pl.Int32,
        "latitude": pl.Float64,
        "longitude": pl.Float64,
        "place": pl.String,  # the place tag's name
        "place_country": pl.String,  # ISO alpha-2
        "profile_location": pl.String,
        "community": pl.String,  # subreddit, server, chat or feed
        "url": pl.String,
        # Null for a post that may be quoted. Others are counted, but never quoted: their author has refused that
        # ("refused"), or a collector could not find out ("unknown").
        "quoting": pl.String,
        "id_kind": pl.String,  # null for an id that names one post; `store.copies` describes the others
    }
)

# A post as stored: whatever names a person is a keyed hash. `id` and `id_check` together are 128 bits.
# `origin` is a hash of its file's name and `reading` the number of the ingest; a collected post has neither.
# `other_origins` are those of its dropped copies, with 0 for a collector.
HASHED = ("id", "author", "alias", "handle", "reply_to", "repost_of")
STORED_POSTS = declare(
    {
        **POSTS,
        **dict.fromkeys(HASHED, pl.UInt64),
        "mentions": pl.List(pl.UInt64),
        "id_check": pl.UInt64,
        "origin": pl.UInt64,
        "reading": pl.Int32,
        "other_origins": pl.List(pl.UInt64),
    }
)

# A service's notice. `kind` is "post" (`value` is its id or alias), "author", or "geo" and "post geo" (their places).
# An account may come back, so a notice with a `time` holds only for the posts until then.
REMOVALS = declare({"kind": pl.String, "value": pl.String, "time": TIME})

# The handle that an author has gone by, in lower case, for a platform whose posts do not carry it.
HANDLES = declare({"author": pl.String, "handle": pl.String})

# Records that could not be read. `line` counts from 1.
SKIPPED = declare({"line": pl.Int64, "reason": pl.String})

# Spans in which a collector got its feed. `filter` is empty where it kept everything. `heard` counts all posts seen.
SPANS = declare({"source": pl.String, "start": TIME, "end": TIME, "filter": pl.String, "heard": pl.Int64})

# The gazetteer's view of a location. All but the label are null for one that it does not know.
PLACES = declare(
    {
        "location": pl.String,
        "country": pl.String,
        "state": pl.String,
        "county": pl.String,
        "city": pl.String,
        "latitude": pl.Float64,
        "longitude": pl.Float64,
    }
)

# Pairs of locations, in both directions. `holds` is true where `location` contains `neighbour`, as Texas does Houston.
NEIGHBOURS = declare({"location": pl.String, "neighbour": pl.String, "holds": pl.Boolean})

# Posts per period and location. For unplaced posts the location is null, and `placed_by` is the reason (see
# `Locator.place`). `reposts` are among the posts. Either may be null in the counts that an early version kept.
VOLUMES = declare(
    {"period": pl.Int32, "location": pl.String, "placed_by": pl.String, "posts": pl.Int64, "reposts": pl.Int64}
)

# A topic's text, zeros omitted: static words, posts with any of the top k dynamic words, and those words.
COUNTS = declare({"period": pl.Int32, "location": pl.String, "keyword": pl.String, "count": pl.Float64})
DYNAMIC_COUNTS = declare({"period": pl.Int32, "location": pl.String, "k": pl.Int32, "count": pl.Float64})
KEYWORDS = declare(
    {"period": pl.Int32, "country": pl.String, "rank": pl.Int32, "term": pl.String, "weight": pl.Float64}
)

TYPICAL_POSTS = 30  # that a candidate lists. The first few are shown, and all serve to find its site.
MOST_MEMBERS = 5000  # posts that a candidate or an alert lists in all

# What every detector returns, before ranking, the budget and joining over periods.
CANDIDATES = declare(
    {
        "period": pl.Int32,
        "topic": pl.String,  # null for open detection
        "detector": pl.String,
        "locations": WORDS,  # strongest first; empty for the whole area
        "terms": WORDS,  # strongest first; links as their domain; never a handle
        "score": pl.Float64,
        "posts": pl.Int64,
        "authors": pl.Int64,
        "expected": pl.Float64,  # authors on an ordinary day
        "observed_history": pl.List(pl.Float64),  # the periods up to and including this one; null for a gap
        "expected_history": pl.List(pl.Float64),
        "edges": pl.List(pl.Struct({"one": pl.String, "other": pl.String, "authors": pl.Int64})),  # terms and places
        "examples": pl.List(pl.UInt64),  # ids of up to `TYPICAL_POSTS` stored posts, the most typical first
        "kind": pl.String,  # one of `KINDS`; null if the detector does not say
        "subkind": pl.String,  # a key of `SUBKINDS`; null for `other`
        "first_post": TIME,  # the earliest of its posts; null if it has none
        "rule": pl.String,  # the name of the standing rule that raised it or joined it
        "pooled_hours": pl.Int32,  # over which its counts were made, if that is longer than the detector's usual span
        "members": pl.List(pl.UInt64),  # ids of all its posts; null if the detector does not say
    }
)
# The smallest place on which an alert's posts agree, at the gazetteer's point.
SITES = declare({"site": pl.String, "latitude": pl.Float64, "longitude": pl.Float64, "is_town": pl.Boolean})
# A row per alert and period. Rows that an earlier release kept are null in the columns that it did not have.
ALERTS = declare(
    {
        "id": pl.String,
        **CANDIDATES,
        "p_value": pl.Float64,  # (periods with a signal as strong + 1) / (`compared` + 1); null for a rule's own alert
        "compared": pl.Int32,  # the earlier periods that it was ranked against
        "state": pl.String,  # "new" or "continuing"
        **SITES,
    }
)

# The levels at which values are forecast: those of the CDC's forecast hubs.
LEVELS = (0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99)
REMAINDER = "all else together"  # begins a forecast's last reason, where the others fall short of it

# Rows that an earlier release kept are null in the columns that it did not have.
FORECASTS = declare(
    {
        "topic": pl.String,
        "location": pl.String,
        "period": pl.Int32,  # the one forecast, by the topic's clock
        "lead": pl.Int32,
        "issued": TIME,
        "probability": pl.Float64,
        "base_rate": pl.Float64,  # the usual rate of the place at that time of year
        "reasons": WORDS,
        "effects": pl.List(pl.Float64),  # of each reason: they lead from the log-odds of `base_rate` to the forecast's
        "event": pl.Int8,  # null until the truth is known
        "definition": pl.String,  # a fingerprint of what counted as an event; null if issued by an early version
        "set_aside": pl.Boolean,  # true while the topic has another definition
        "quantiles": pl.List(pl.Float64),  # of the value, at `LEVELS`; null without one
        "threshold": pl.Float64,  # an event is a value of at least this; null if it is defined otherwise
        "value": pl.Float64,  # null until the truth is known
    }
)


# The `FORECASTS` that were issued under their topic's present definition.
NOT_SET_ASIDE = ~pl.col("set_aside").fill_null(False)
# Coordinates on the globe, but for (0, 0), which stands for none.
IS_POINT = (pl.col("latitude").abs() <= 90) & (pl.col("longitude").abs() <= 180)
IS_POINT &= (pl.col("latitude") != 0) | (pl.col("longitude") != 0)


def conform(frame: pl.DataFrame, schema: Mapping[str, Any]) -> pl.DataFrame:
    """The schema's columns, in its order and types. Those that the frame lacks are null."""
    missing = [pl.lit(None, dtype).alias(name) for name, dtype in schema.items() if name not in frame.columns]
    if not frame.width:
        return pl.DataFrame(schema=schema)
    return frame.with_columns(missing).select(pl.col(name).cast(dtype) for name, dtype in schema.items())


def stack(frames: Iterable[pl.DataFrame], schema: Mapping[str, Any]) -> pl.DataFrame:
    """Any number of frames of one schema, one after the other."""
    return pl.concat([pl.DataFrame(schema=schema), *frames])


def numbered(labels: pl.Series) -> "tuple[list[str], NDArray[Any]]":
    """The sorted distinct labels, with the empty one for null, and each row's position among them."""
    labels = labels.fill_null("")
    names = labels.unique().sort()
    return names.to_list(), labels.cast(pl.Enum(names)).to_physical().to_numpy()
