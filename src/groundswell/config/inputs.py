"""Settings for reading files."""

from pydantic import Field

from groundswell.config.base import Many, Section


class Tables(Section):
    """How to read tables of any kind, where a file alone does not settle it."""


class Posts(Section):
    """Where the posts are."""

    files: Many[str] = Field(default_factory=list)
    """Files, globs, folders and `s3://` URLs."""
    filtered: bool = False
    """True if the files are the results of a keyword query."""
    keep_links: bool = False
    """Keep each post's URL, so that alerts link to it. A URL names its author."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Column names that are not recognised, such as `{ text = "message" }`."""
