"""Twitter's API 1.1: tweets, pages of search results, and the notices of its streams."""

from typing import Any

import msgspec

from groundswell.sources.posts import twitter, twitter_notices
from groundswell.sources.posts.records import Contents, Platform, Post, Record
from groundswell.sources.posts.twitter import Entities, Point
from groundswell.sources.posts.twitter_notices import Notices, id_of


class _User(Record):
    id_str: str | None = None
    id: int | str | None = None
    screen_name: str | None = None
    location: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    protected: bool | None = None


class _Polygon(Record):
    coordinates: list[list[tuple[float, float]]] | None = None


class _Place(Record):
    full_name: str | None = None
    country_code: str | None = None
    place_type: str | None = None
    bounding_box: _Polygon | None = None


class _Text(Notices):
    """A tweet, as far as a retweet needs it."""

    id_str: str | None = None
    id: int | str | None = None
    text: str | None = None
    full_text: str | None = None
    entities: Entities | None = None
    extended_tweet: "_Text | None" = None


class _History(Record):
    initial_tweet_id: str | int | None = None


class Line(_Text):
    """A tweet, a page or a notice."""

    created_at: str | None = None
    user: _User | None = None
    lang: str | None = None
    in_reply_to_status_id_str: str | None = None
    retweeted_status: _Text | None = None
    edit_history: _History | None = None
    coordinates: Point | None = None
    geo: Point | None = None  # latitude first
    place: _Place | None = None
    statuses: "list[Line] | None" = None


def recognises(record: dict[str, Any]) -> bool:
    """Whether a record is of this API."""
    keys = record.keys()
    if isinstance(user := record.get("user"), dict):
        return "created_at" in keys and ("id_str" in keys or ("screen_name" in user and "id" in keys))
    return {"statuses", "search_metadata"} <= keys or twitter_notices.is_notice(record)


def _extract(line: Line, contents: Contents) -> list[Post]:
    if line.created_at or line.statuses is not None:
        tweets = [line] if line.statuses is None else line.statuses
        return [post_of(tweet) for tweet in tweets if not (tweet.user and tweet.user.protected)]
    twitter_notices.apply(line, contents)
    return []


def post_of(tweet: Line) -> Post:
    """A tweet as a post."""
    original = tweet.retweeted_status
    shown = original or tweet
    shown = shown.extended_tweet or shown
    post = Post(
        id_of(tweet),
        tweet.created_at,
        shown.full_text or shown.text,
        language=tweet.lang,
        reply_to=tweet.in_reply_to_status_id_str,
        repost_of=id_of(original) if original else None,
    )
    twitter.add_entities(post, shown.entities)
    if not original and tweet.edit_history and tweet.edit_history.initial_tweet_id:
        twitter.mark_edit(post, tweet.edit_history.initial_tweet_id)
    if user := tweet.user:
        post.author, post.handle = user.id_str or (str(user.id) if user.id else user.screen_name), user.screen_name
        post.followers, post.following, post.profile_location = user.followers_count, user.friends_count, user.location
    if tweet.place or tweet.coordinates or tweet.geo:
        _locate(post, tweet)
    return post


def _locate(post: Post, tweet: Line) -> None:
    if place := tweet.place:
        post.place, post.place_country = place.full_name, place.country_code
        rings = place.bounding_box and place.bounding_box.coordinates
        if place.place_type in twitter.SMALL_PLACES and rings and rings[0]:
            post.longitude, post.latitude = twitter.centre((*min(rings[0]), *max(rings[0])))
    if tweet.coordinates and tweet.coordinates.coordinates:
        post.longitude, post.latitude = tweet.coordinates.coordinates
    elif tweet.geo and tweet.geo.coordinates:
        post.latitude, post.longitude = tweet.geo.coordinates


PLATFORM = Platform("twitter", msgspec.json.Decoder(Line), _extract, twitter.FIELDS, twitter.finish)
