"""Twitter's API 2: pages, lines of its streams, and the flattened tweets that twarc makes of them.

Since 2026 X also writes "post" for "tweet" in the names of fields. Both are read.
"""

from typing import Any

import msgspec

from groundswell.sources.posts import twitter, twitter_notices
from groundswell.sources.posts.records import BadRecord, Contents, Platform, Post, Record
from groundswell.sources.posts.twitter import Entities, Point
from groundswell.sources.posts.twitter_notices import Notices

_PAGE_KEYS = {"includes", "meta", "matching_rules", "__twarc"}
_TWEET_KEYS = {
    *("author_id", "conversation_id", "public_metrics", "edit_history_tweet_ids", "referenced_tweets"),
    *("edit_history_post_ids", "referenced_posts"),
}


class _Metrics(Record):
    followers_count: int | None = None
    following_count: int | None = None


class _User(Record):
    id: str | None = None
    username: str | None = None
    location: str | None = None
    public_metrics: _Metrics | None = None
    protected: bool | None = None


class _Outline(Record):
    bbox: tuple[float, float, float, float] | None = None


class _Place(Record):
    """A place, or a tweet's `geo`, into which flattening merges its place."""

    id: str | None = None
    place_id: str | None = None
    coordinates: Point | None = None
    full_name: str | None = None
    country_code: str | None = None
    place_type: str | None = None
    geo: _Outline | None = None


class _Text(Notices):
    """A tweet as far as a retweet needs it, or a reference to one, into which flattening merges it."""

    id: str | int | None = None
    type: str | None = None
    text: str | None = None
    entities: Entities | None = None
    note_tweet: "_Text | None" = None  # the whole of a long post
    note_post: "_Text | None" = None


class _Includes(Record):
    users: list[_User] | None = None
    tweets: list[_Text] | None = None
    posts: list[_Text] | None = None
    places: list[_Place] | None = None


class _Line(_Text):
    """A tweet or a notice, or a page or stream line with those in `data`."""

    created_at: str | None = None
    author_id: str | int | None = None
    author: _User | None = None
    lang: str | None = None
    geo: _Place | None = None
    referenced_tweets: list[_Text] | None = None
    edit_history_tweet_ids: list[str | int] | None = None  # oldest first
    referenced_posts: list[_Text] | None = None
    edit_history_post_ids: list[str | int] | None = None
    data: "list[_Line] | _Line | None" = None
    includes: _Includes | None = None
    errors: Any = None
    meta: Any = None


def recognises(record: dict[str, Any]) -> bool:
    """Whether a record is of this API, and not a table that borrows a name or two from it."""
    if "data" not in record:
        marks = record.keys() & (_TWEET_KEYS | _PAGE_KEYS)
        nested = any(isinstance(record.get(key), dict) for key in ("author", "geo", "entities"))
        return {"id", "text"} <= record.keys() and "location" not in record and len(marks) + nested >= 2
    tweet = record["data"][0] if isinstance(record["data"], list) and record["data"] else record["data"]
    if not isinstance(tweet, dict) or "location" in tweet:
        return False
    if twitter_notices.is_notice(tweet):
        return True
    return {"id", "text", "created_at"} <= tweet.keys() and bool(
        record.keys() & _PAGE_KEYS or tweet.keys() & _TWEET_KEYS
    )


def _extract(line: _Line, contents: Contents) -> list[Post]:
    if line.data is None and line.id is None and (line.errors, line.meta) != (None, None):
        return []
    tweets = line.data if isinstance(line.data, list) else [line.data or line]
    if tweets and tweets[0].id is None:
        twitter_notices.apply(tweets[0], contents)
        return []
    if line.includes:
        _join(tweets, line.includes)
    return [_post(tweet) for tweet in tweets if not (tweet.author and tweet.author.protected)]


def _join(tweets: list[_Line], includes: _Includes) -> None:
    """Flatten a page's tweets, in place."""
    users = {user.id: user for user in includes.users or ()}
    places = {place.id: place for place in includes.places or ()}
    originals = {tweet.id: tweet for tweet in (*tweets, *(includes.tweets or includes.posts or ()))}
    for tweet in tweets:
        tweet.author = users.get(str(tweet.author_id), tweet.author)
        if tweet.geo and (place := places.get(tweet.geo.place_id)):
            tweet.geo = msgspec.structs.replace(place, coordinates=tweet.geo.coordinates)
        for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
            if original := originals.get(reference.id):
                reference.text, reference.entities = original.text, original.entities
                reference.note_tweet = original.note_tweet or original.note_post


def _post(tweet: _Line) -> Post:
    if tweet.id is None:
        raise BadRecord("not a tweet")
    post = Post(str(tweet.id), tweet.created_at, None, language=tweet.lang)
    shown: _Text = tweet
    for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
        if reference.type == "replied_to":
            post.reply_to = str(reference.id)
        elif reference.type == "retweeted":
            post.repost_of = str(reference.id)
            shown = tweet if reference.text is None else reference
    shown = shown.note_tweet or shown.note_post or shown
    post.text = shown.text
    twitter.add_entities(post, shown.entities)
    if (versions := tweet.edit_history_tweet_ids or tweet.edit_history_post_ids) and not post.repost_of:
        twitter.mark_edit(post, versions[0])
    if user := tweet.author:
        post.author, post.handle, post.profile_location = user.id, user.username, user.location
        if metrics := user.public_metrics:
            post.followers, post.following = metrics.followers_count, metrics.following_count
    if tweet.author_id:
        post.author = str(tweet.author_id)
    if tweet.geo:
        _locate(post, tweet.geo)
    return post


def _locate(post: Post, place: _Place) -> None:
    post.place, post.place_country = place.full_name, place.country_code
    if place.coordinates and place.coordinates.coordinates:
        post.longitude, post.latitude = place.coordinates.coordinates
    elif place.place_type in twitter.SMALL_PLACES and place.geo and place.geo.bbox:
        post.longitude, post.latitude = twitter.centre(place.geo.bbox)


PLATFORM = Platform("twitter", msgspec.json.Decoder(_Line), _extract, twitter.FIELDS, twitter.finish)
