"""The answers of Reddit's API: listings, a post with its tree of comments, and the pages of its mirrors."""

from dataclasses import replace
from typing import Any

import msgspec

from groundswell.sources.posts import reddit
from groundswell.sources.posts.records import BadRecord, Contents, Post, Record

_PRIVATE = "Left out the posts of private subreddits."


class _Data(reddit.Item):
    """What a thing holds: a comment, a submission, or further things."""

    id: str = ""
    created_utc: float | str = ""
    subreddit_type: str | None = None
    children: "list[_Thing | str] | None" = None  # a thing of the kind "more" has only the ids of comments
    things: "list[_Thing] | None" = None
    replies: "_Thing | str | None" = None


class _Thing(Record):
    kind: str | None = None
    data: _Data | list[_Data] | None = None  # Pushshift and Arctic Shift give a list
    json: "_Thing | None" = None  # the answer to a request for more comments


def recognises(record: dict[str, Any]) -> bool:
    """Whether a record is such an answer."""
    answer = record["json"] if isinstance(record.get("json"), dict) else record
    data = answer.get("data")
    if isinstance(data, list):
        return bool(data) and isinstance(data[0], dict) and reddit.recognises(data[0])
    return isinstance(data, dict) and (answer.get("kind") in ("Listing", "t1", "t3") or "things" in data)


def _extract(answer: _Thing, contents: Contents) -> list[Post]:
    answer = answer.json or answer
    if answer.data is None:
        raise BadRecord("not a Reddit listing")
    posts: list[Post] = []
    things: list[_Thing | str] = [answer]
    for thing in things:  # which grows
        if isinstance(thing, str) or (data := thing.data) is None:
            continue
        if isinstance(data, list):
            things += [_Thing("t1", item) for item in data]
        elif thing.kind not in ("t1", "t3"):  # accounts, subreddits and private messages hold nothing further
            things += data.children or data.things or ()
        elif data.subreddit_type == "private":
            contents.warnings.add(_PRIVATE)
        elif not data.id:
            raise BadRecord("a post without an id")
        else:
            posts += reddit.extract(data, contents)
            if data.replies:
                things.append(data.replies)
    return posts


PLATFORM = replace(reddit.PLATFORM, decoder=msgspec.json.Decoder(_Thing), extract=_extract)  # type: ignore[arg-type]
