"""A period's posts, tokenised and placed once for every use."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text import Tokens


@dataclass(frozen=True)
class PeriodPosts:
    """Rows come in no particular order, and no result may depend on it or on the values of the hashes.

    `posts` has the columns of `STORED_POSTS`, with `location` as derived (null for an unplaced post) and its
    `country`, `state` and `city` (null where unknown). `tokens` has a row for each post, and holds its hashtags and
    links whether they came in the text or beside it.
    """

    period: int
    posts: pl.DataFrame
    tokens: Tokens

    def where(self, chosen: NDArray[np.bool_]) -> "PeriodPosts":
        return PeriodPosts(self.period, self.posts.filter(chosen), self.tokens.where(chosen))
