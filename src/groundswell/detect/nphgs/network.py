"""A period's posts as a graph of places, terms, posts and users, with the features of every node.

Each family of nodes is a table with the columns `node`, `kind`, `key` (what identifies it across periods) and its
features. Nodes are numbered by what they hold, never by a keyed hash, so that ties break alike in every workspace.
"""

import numpy as np
import polars as pl

from groundswell.detect.nphgs.cascades import cascades
from groundswell.detect.tabular import Tables, term_uses
from groundswell.text.period import PeriodPosts

FEATURES = {
    "places": ("posts", "authors"),
    "terms": ("posts",),
    "posts": ("influence", "sentiment", "replies", "conversation", "repost_size", "repost_depth"),
    "users": ("posts", "reposts", "followers", "following", "mentioned", "answered", "spread_depth", "spread_size"),
}
_SORTED_BY = ("time", "text", "location", "country", "state", "city", "followers", "following")
_LINKS = ("reply_to", "repost_of")
_NO_KIND = pl.lit(0, pl.UInt8)


def build_network(period: PeriodPosts, volume: int) -> Tables:
    """The tables named in `FEATURES`, and `edges`. The posts need a column `sentiment`.

    `volume` is the number of posts on any subject. It is kept beside the counts of places and terms.
    """
    posts = _posts(period)
    users, user_edges = _users(posts, first=posts.height)
    written = posts.filter(pl.col("row").is_not_null())
    places, place_edges = _places(written, first=posts.height + users.height)
    terms, term_edges = _terms(period, written, first=posts.height + users.height + places.height)
    threads = [posts.select(one="node", other=parent) for parent in ("answers", "repeats")]
    edges = [frame.cast(pl.UInt32) for frame in (*threads, user_edges, place_edges, term_edges)]
    return {
        "places": places.with_columns(volume=volume),
        "terms": terms.with_columns(volume=volume),
        "posts": posts.select("node", "location", "author", *FEATURES["posts"], kind=_NO_KIND, key="id"),
        "users": users,
        "edges": pl.concat(edges).drop_nulls(),
    }


def _if_provided(value: pl.Expr, source: str) -> pl.Expr:
    """A feature is null, not zero, if no post has the column that it comes from."""
    return pl.when(pl.col(source).is_not_null().any()).then(value)


def _posts(period: PeriodPosts) -> pl.DataFrame:
    """The posts, and after them the absent posts that they answer or repeat, whose `row` is null."""
    posts = period.posts.with_row_index("row").with_columns(author=period.authors())
    posts = posts.with_columns(user=pl.coalesce("handle", "author"))
    tie_breaks = [pl.len().over("user"), *(pl.col(link).is_null() for link in _LINKS), pl.col("mentions").list.len()]
    posts = posts.sort(*_SORTED_BY, *tie_breaks)
    targets = pl.concat(posts[link] for link in _LINKS).drop_nulls().unique(maintain_order=True)
    rows = period.rows_of(targets)
    absent = targets.filter(rows < 0)
    nodes = np.empty(len(targets), np.int64)
    nodes[rows >= 0] = np.argsort(posts["row"].to_numpy())[rows[rows >= 0]]
    nodes[rows < 0] = posts.height + np.arange(len(absent))
    posts = pl.concat([posts, absent.to_frame("id")], how="diagonal").with_row_index("node")
    answers, repeats = (posts[link].replace_strict(targets, nodes, default=None).cast(pl.Int64) for link in _LINKS)
    replies, reposts, spread = (
        cascades(parents.fill_null(-1).to_numpy()) for parents in (answers, repeats, repeats.fill_null(answers))
    )
    return posts.with_columns(
        answers=answers,
        repeats=repeats,
        influence="followers",
        replies=_if_provided(pl.lit(replies.size), "reply_to"),
        conversation=_if_provided(pl.lit(replies.size[replies.root]), "reply_to"),
        repost_size=_if_provided(pl.lit(reposts.size), "repost_of"),
        repost_depth=_if_provided(pl.lit(reposts.depth), "repost_of"),
        direct=np.bincount(answers.drop_nulls().to_numpy(), minlength=posts.height),
        spread_size=spread.size,
        spread_depth=spread.depth,
    )


def _users(posts: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Authors and those they mention. A user is joined to their posts and to the users that they mention."""
    written = posts.filter(pl.col("row").is_not_null())
    mentions = written.select("user", key=pl.col("mentions").list.unique(maintain_order=True)).explode("key")
    mentions = mentions.drop_nulls()
    authors = written.group_by(key="user", maintain_order=True).agg(
        pl.col("followers", "following", "spread_depth").max(),
        pl.col("spread_size").sum(),
        posts=pl.len(),
        reposts=pl.col("repost_of").count(),
        answered=pl.col("direct").sum(),
    )
    mentioned = mentions.group_by("key", maintain_order=True).agg(mentioned=pl.len())
    users = authors.join(mentioned, on="key", how="full", coalesce=True, maintain_order="left_right")
    replies, reposts = (written[link].is_not_null().any() for link in _LINKS)
    provided = {"posts": True, "reposts": reposts, "answered": replies, "mentioned": not mentions.is_empty()}
    provided |= dict.fromkeys(("spread_depth", "spread_size"), replies or reposts)
    users = users.with_columns(
        (pl.when(pl.lit(known)).then(pl.col(name).fill_null(0)) for name, known in provided.items()), kind=_NO_KIND
    ).with_row_index("node", first)
    numbers = users.select("key", other="node")
    wrote = written.select(one="node", key="user").join(numbers, on="key")
    named = mentions.join(users.select(user="key", one="node"), on="user").join(numbers, on="key")
    return users, pl.concat([frame.select("one", "other") for frame in (wrote, named)])


def _places(posts: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A post is joined to its smallest place, and each place to the next larger one.

    A location that is no city or state is a place too. A place's `location` is null if it spans several.
    """
    location, country, state, city = (pl.col(name) for name in ("location", "country", "state", "city"))
    keys = [
        pl.when(city.is_null(), location.ne_missing(state)).then(pl.format("location {}", location)),
        pl.format("city {}, {}, {}", city, state.fill_null(""), country.fill_null("")),
        pl.format("state {}, {}", state, country.fill_null("")),
        pl.format("country {}", country),
    ]
    uses = pl.concat(
        posts.select("node", "author", "location", key=key).with_columns(kind=pl.lit(kind, pl.UInt8))
        for kind, key in enumerate(keys)
    ).drop_nulls("key")
    only = pl.when(location.n_unique() == 1).then(location.first())
    places = uses.group_by("kind", "key").agg(posts=pl.len(), authors=pl.col("author").n_unique(), location=only)
    places = places.sort("kind", "key").with_row_index("node", first)
    chains = uses.join(places.select("key", other="node"), on="key").sort("node", "kind")
    smaller = pl.col("other").shift().over("node").fill_null(pl.col("node"))
    return places, chains.select(smaller.alias("one"), "other").unique()


def _terms(period: PeriodPosts, posts: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Words, hashtags and links, each joined to its posts."""
    uses = term_uses(period.terms).rename({"term": "key", "token_kind": "kind"})
    terms = uses.group_by("kind", "key").agg(posts=pl.len()).sort("key", "kind").with_row_index("node", first)
    uses = uses.join(posts.select(pl.col("row").cast(pl.Int32), one="node"), on="row")
    return terms, uses.join(terms.select("kind", "key", other="node"), on=["kind", "key"]).select("one", "other")
