"""Twitter's notices, among tweets or in compliance files: the events of both APIs, and the results of a batch job."""

from typing import Any

import msgspec

from groundswell.sources.posts.records import BadRecord, Contents, Platform, Post, Record

_LIMITED = "Twitter held back some tweets of this stream (it has limit notices), so its busiest hours are undercounted."
# From this day on, tweets have ids above the bound. Accounts had smaller ones for years longer.
_LONG_IDS_SINCE, _SHORT_ID_DIGITS = "2010-11-05", 11


class _Named(Record):
    """A tweet or an account."""

    id_str: str | None = None
    id: int | str | None = None


class _Notice(_Named):
    status: _Named | None = None  # version 1.1
    tweet: _Named | None = None
    post: _Named | None = None
    user: _Named | None = None
    user_id_str: str | None = None
    user_id: int | None = None
    event_at: str | None = None
    timestamp_ms: str | None = None


class Notices(Record):
    """The keys under which a line has a notice in place of a tweet."""

    delete: _Notice | None = None
    drop: _Notice | None = None
    scrub_geo: _Notice | None = None
    user_delete: _Notice | None = None
    user_protect: _Notice | None = None
    user_suspend: _Notice | None = None
    limit: _Notice | None = None
    # These change nothing: what was removed stays so, an edit comes as a tweet, and withholding is for one country.
    undrop: _Notice | None = None
    user_undelete: _Notice | None = None
    user_unprotect: _Notice | None = None
    user_unsuspend: _Notice | None = None
    user_profile_modification: _Notice | None = None
    tweet_edit: _Notice | None = None
    withheld: Any = None  # also a field of a tweet
    status_withheld: _Notice | None = None
    user_withheld: _Notice | None = None
    disconnect: _Notice | None = None
    warning: _Notice | None = None


def is_notice(record: dict[str, Any]) -> bool:
    """Whether an object is a notice and nothing else."""
    return len(record) == 1 and next(iter(record)) in Notices.__struct_fields__


def apply(line: Notices, contents: Contents) -> None:
    """Note what a line without a tweet removes."""
    if gone := line.delete or line.drop:
        contents.removals.append(("post", id_of(gone.status or gone.tweet or gone.post)))
    elif left := line.user_delete or line.user_protect or line.user_suspend:
        contents.withdrawals.append((id_of(left.user or left), left.event_at or left.timestamp_ms))
    elif scrub := line.scrub_geo:
        contents.removals.append(("geo", id_of(scrub.user or _Named(scrub.user_id_str, scrub.user_id))))
    elif line.limit:
        contents.warnings.add(_LIMITED)
    elif not any(getattr(line, notice) for notice in Notices.__struct_fields__):
        raise BadRecord("neither a tweet nor a notice")


def id_of(named: Any) -> str:
    """The id of a tweet or an account. The text comes first, since programs round the number."""
    if not (named and (named.id_str or named.id)):
        raise BadRecord("a tweet or a notice without an id")
    return named.id_str or str(named.id)


class _Result(Record):
    """A line of a batch job's results. It does not say whether its id is a tweet's or an account's."""

    id: str | int
    action: str
    created_at: str = ""
    reason: str = ""


def recognises(record: dict[str, Any]) -> bool:
    """Whether a record is the result of a batch job."""
    keys = record.keys()
    return {"id", "action", "reason"} <= keys <= {"id", "action", "reason", "created_at", "redacted_at", "edited_id"}


def _extract(result: _Result, contents: Contents) -> tuple[Post, ...]:
    name = str(result.id)
    may_be_tweet = len(name) > _SHORT_ID_DIGITS or result.created_at < _LONG_IDS_SINCE
    if result.reason == "scrub_geo":
        contents.removals += [("geo", name), ("post geo", name)] if may_be_tweet else [("geo", name)]
    elif result.action == "delete":
        contents.withdrawals.append((name, None))
        if may_be_tweet:
            contents.removals.append(("post", name))
    elif result.action != "rehydrate":  # which says that the tweet was edited
        raise BadRecord("an unknown action")
    return ()


PLATFORM = Platform("twitter", msgspec.json.Decoder(_Result), _extract, ())
