"""What is known of a topic from posts or a count file."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class TopicText:
    """Counts are raw: scale them by `heard`. Zeros are omitted."""

    counts: pl.DataFrame  # COUNTS
    heard: pl.DataFrame  # period, share: how much of it was heard. A period without a row is a gap.
    dynamic: pl.DataFrame | None = None  # DYNAMIC_COUNTS; None for a count file or a topic without seeds
    volumes: pl.DataFrame | None = None  # period, location, posts: on any subject. None for a count file.
