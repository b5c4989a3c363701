"""The archive that Twitter gives an account's owner: scripts that each assign one JSON array, loose or in a zip."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from groundswell.core.errors import InputError
from groundswell.sources import jsonl, streams
from groundswell.sources.files import ARCHIVED_TWEETS, as_file, local_copy
from groundswell.sources.posts import twitter, twitter_v1
from groundswell.sources.posts.batch import Batch
from groundswell.sources.posts.records import Contents, Platform, Post, Record
from groundswell.sources.posts.twitter_notices import id_of
from groundswell.sources.streams import Content

_SCRIPT = re.compile(rb"\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.(tweets)_\w+)\s*=")
_PUBLIC = (b"tweet", b"tweets", b"community_tweet")  # not those for a circle, nor direct messages
_DELETED = (b"deleted_tweet", b"deleted_tweets")
_RETWEET = re.compile(r"RT @(\w+): ")
_NO_AUTHOR = "The tweets of a Twitter archive have no author. Keep its account.js beside its tweets.js."
_COMPARED = 40  # the characters by which a long post is matched with its shortened copy of the same second

Beside = Callable[[str], Content | None]  # the archive's file of this name, if there is one


class _Edit(Record, rename="camel"):
    initial_tweet_id: str | None = None


class _EditInfo(Record):
    edit: _Edit | None = None


class _Tweet(twitter_v1.Line):
    """A tweet of API 1.1, or its wrapper. Since 2018 it has no author, and its numbers are written as text."""

    tweet: "_Tweet | None" = None
    edit_info: _EditInfo | None = None


@dataclass(frozen=True)
class _Owner:
    """What the archive's other files say of its tweets."""

    id: str | None = None
    handle: str | None = None
    location: str | None = None
    is_protected: bool = False
    long_texts: dict[str, list[str]] = field(default_factory=dict)  # by their time, as tweets write it


def is_script(head: bytes) -> bool:
    """Whether a file that starts so is one of an archive's."""
    return bool(_SCRIPT.match(head))


def recognises(record: dict[str, Any]) -> bool:
    """Whether a record is an archive's tweet, in a file that someone has made plain JSON of."""
    tweet = record.get("tweet") if len(record) == 1 else record
    keys = set(tweet) if isinstance(tweet, dict) else set()
    return {"id_str", "created_at", "full_text", "entities"} <= keys and not any(key.startswith("user") for key in keys)


def scripts_among(members: Sequence[str]) -> list[str]:
    """The files of a zip that have an archive's tweets."""
    return sorted(name for name in members if ARCHIVED_TWEETS.search(name))


def read_script(content: Content) -> Iterator[tuple[Batch, int]]:
    """The batches of one loose file. One that has no public tweets is refused at once."""

    def beside(name: str) -> Content | None:
        path = Path(content.file.location).with_name(name)
        return Content(as_file(path)) if path.is_file() else None

    if _kind(content) not in _PUBLIC + _DELETED:
        raise InputError(f"{content.name} is the part of a Twitter archive that has no public tweets. Name tweets.js.")
    return _read([content], beside, content.name)


def read_zip(content: Content, members: Sequence[str]) -> Iterator[tuple[Batch, int]]:
    """The batches of a whole archive."""
    with content.file.open() as stream, local_copy(stream) as path:
        file, scripts = replace(content.file, location=path), scripts_among(members)
        for folder in dict.fromkeys(PurePosixPath(name).parent for name in scripts):

            def beside(name: str, folder: PurePosixPath = folder) -> Content | None:
                return Content(file, member=str(folder / name)) if str(folder / name) in members else None

            parts = [Content(file, member=name) for name in scripts if PurePosixPath(name).parent == folder]
            yield from _read(parts, beside, content.name)


def _kind(script: Content) -> bytes:
    match = _SCRIPT.match(script.head)
    return match[1] or match[2] if match else b""


def _read(scripts: list[Content], beside: Beside, name: str) -> Iterator[tuple[Batch, int]]:
    owner = _owner(beside)
    if owner.is_protected:
        yield Batch(warnings=[f"Left out the tweets of {name}: the account is protected."]), 0
        return
    for script in scripts:
        if (kind := _kind(script)) not in _PUBLIC + _DELETED:
            continue
        platform = replace(PLATFORM, extract=_remove if kind in _DELETED else partial(_extract, owner))
        yield from platform.read_blocks(jsonl.document_blocks(script, streams.PIECE_BYTES))


def _owner(beside: Beside) -> _Owner:
    def records(name: str, key: str) -> list[dict[str, Any]]:
        blocks = jsonl.document_blocks(script, streams.PIECE_BYTES) if (script := beside(name)) else ()
        wrapped = (record for block in blocks for _, record in jsonl.decode(block.lines(), jsonl.OBJECT, []))
        return [record[key] for record in wrapped if isinstance(record.get(key), dict)]

    account, profile = (next(iter(records(f"{key}.js", key)), {}) for key in ("account", "profile"))
    changes = sorted(records("protected-history.js", "protectedHistory"), key=lambda one: str(one.get("protectedAt")))
    long_texts: dict[str, list[str]] = {}
    for note in records("note-tweet.js", "noteTweet"):
        with suppress(KeyError, TypeError, ValueError):
            time = datetime.fromisoformat(note["createdAt"]).ctime().replace("  ", " 0")
            long_texts.setdefault(f"{time[:-4]}+0000 {time[-4:]}", []).append(str(note["core"]["text"]))
    return _Owner(
        account.get("accountId"),
        account.get("username"),
        (profile.get("description") or {}).get("location"),
        is_protected=bool(changes) and changes[-1].get("action") == "Protect",
        long_texts=long_texts,
    )


def _remove(line: _Tweet, contents: Contents) -> tuple[Post, ...]:
    contents.removals.append(("post", id_of(line.tweet or line)))
    return ()


def _extract(owner: _Owner, line: _Tweet, contents: Contents) -> tuple[Post, ...]:
    tweet = line.tweet or line
    if tweet.user and tweet.user.protected:
        return ()
    post = twitter_v1.post_of(tweet)
    text = post.text or ""
    if not tweet.user:
        post.author, post.handle, post.profile_location = owner.id, owner.handle, owner.location
        if not owner.id:
            contents.warnings.add(_NO_AUTHOR)
    if not post.repost_of and (retweet := _RETWEET.match(text)):  # the original is not there, nor is its id
        post.text = text[retweet.end() :]
        post.repost_of = f"twitter:{retweet[1]}#{zlib.crc32(post.text.encode())}"
        post.mentions = post.mentions[1:]
    elif tweet.edit_info and tweet.edit_info.edit and tweet.edit_info.edit.initial_tweet_id:
        twitter.mark_edit(post, tweet.edit_info.edit.initial_tweet_id)
    for whole in owner.long_texts.get(tweet.created_at or "", ()):
        if whole[:_COMPARED] in text.replace("&amp;", "&"):
            post.text = whole
    return (post,)


PLATFORM = Platform(
    "twitter", msgspec.json.Decoder(_Tweet, strict=False), partial(_extract, _Owner()), twitter.FIELDS, twitter.finish
)
