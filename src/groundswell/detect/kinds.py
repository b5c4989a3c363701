"""Gives a kind to the candidates of a detector that does not read the posts' own kinds."""

import numpy as np
import polars as pl

from groundswell.core.kinds import SUBKINDS
from groundswell.detect.protocol import Array
from groundswell.text import tokenise
from groundswell.text.kinds import THRESHOLD, classify_tokens, kinds_of


def kind_columns(subkinds: Array) -> dict[str, pl.Series]:
    """`kind` and `subkind` of `CANDIDATES`, from positions in `SUBKINDS` with -1 for none."""
    return {
        "kind": kinds_of(subkinds, np.ones(len(subkinds), np.float32)),
        "subkind": pl.Series([*SUBKINDS, None]).gather(subkinds),
    }


def with_kinds_of_terms(candidates: pl.DataFrame) -> pl.DataFrame:
    """`CANDIDATES` with the kind that a post of their topic's name and their terms would have."""
    words = pl.concat_list(pl.col("topic").str.replace_all("_", " "), pl.col("terms").fill_null([])).list.join(". ")
    subkinds, probabilities = classify_tokens(tokenise(candidates.select(words).to_series()))
    return candidates.with_columns(**kind_columns(np.where(probabilities >= THRESHOLD, subkinds, -1)))
