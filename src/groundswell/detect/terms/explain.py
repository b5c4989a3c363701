"""The detector's figures for terms and kinds that need not have become a candidate."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from groundswell.core.kinds import HAZARDS
from groundswell.detect.locations import adjacency_of
from groundswell.detect.protocol import Array, Summaries
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.detector import TermDetector
from groundswell.detect.terms.expectation import raised_nodes
from groundswell.detect.terms.hazards import HazardScan
from groundswell.detect.terms.history import Past, read_history
from groundswell.detect.terms.nodes import with_areas
from groundswell.detect.terms.scan import LOCAL_SHAPE
from groundswell.detect.terms.search import surprises
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import WINDOWS
from groundswell.text import STOP_WORD, tokenise
from groundswell.text.kinds import read
from groundswell.text.terms import as_terms

FIGURES = pl.Schema({"term": pl.String(), "authors": pl.Int64(), "expected": pl.Float64(), "score": pl.Float64()})


class Explainer:
    """One period in some locations. Authors and expectations are summed over them, and a score is the best one's."""

    def __init__(self, detector: TermDetector, period: int, summaries: Summaries, locations: Collection[str]) -> None:
        self._detector, self._summaries, self._windows = detector, summaries, WINDOWS[detector.clock.unit]
        self._excluded, inputs = next(detector.inputs([period], summaries))
        self._current = current = next(inputs)
        self._places = np.flatnonzero(np.isin(current.uses.places, list(locations)) & ~current.stack.is_area)

    def _past(self, current: ScanInput) -> Past:
        history, (rows,) = read_history([current], self._windows, self._summaries, self._excluded)
        return Past(history, current, rows, self._windows)

    def of_kind(self, kind: str) -> pl.DataFrame:
        """A row of `FIGURES` for the reports of a hazard."""
        adjacency = adjacency_of(self._detector.neighbours)
        scan = HazardScan(self._current, self._past(self._current), adjacency, self._windows)
        return pl.DataFrame([(kind, *scan.figures(HAZARDS.index(kind), self._places))], FIGURES, orient="row")

    def of_terms(self, text: str | None) -> pl.DataFrame:
        """`FIGURES` of each term by itself, the strongest first: the text's, or else all that could start a cluster."""
        current, uses, nodes = self._current, self._current.uses, self._current.nodes
        if text:
            wanted = np.isin(uses.hashes, _hashes([text.lstrip("#"), f"#{text.lstrip('#')}"]))
        else:
            wanted = np.bincount(nodes.terms[np.isin(nodes.places, self._places)], minlength=len(uses.hashes)) > 0
        posts = np.flatnonzero(current.stack.included & np.isin(uses.place_of_post, self._places))
        at, posts = uses.uses_of(posts), np.repeat(posts, np.diff(uses.starts)[posts])
        columns = {"place": uses.place_of_post[posts], "term": uses.terms[at], "author": uses.authors[posts]}
        used = pl.DataFrame({**columns, "weight": uses.weights[at] / ONE}).filter(wanted[uses.terms[at]])
        local = used.group_by("place", "term").agg(pl.sum("weight"), authors=pl.n_unique("author"))
        local = local.filter(pl.col("weight") > 0).sort("place", "term")
        if local.is_empty():
            return FIGURES.to_frame()
        # These pairs become the nodes, whether or not a scan would choose them.
        keys, counts = (
            local["place"].to_numpy().astype(np.int64) << 32 | local["term"].to_numpy(),
            local["weight"].to_numpy(writable=True),
        )
        places, numbers, all_counts = with_areas(current.stack, keys, counts, nodes.totals, np.zeros_like(wanted))
        current = replace(current, nodes=replace(nodes, places=places, terms=numbers, counts=all_counts))
        shapes = np.full(len(uses.places), LOCAL_SHAPE)
        expected = raised_nodes(current, self._past(current), self._windows, shapes, -np.inf)[1][: local.height]
        local = local.with_columns(expected=expected, score=surprises(counts, expected, LOCAL_SHAPE))
        terms = local.group_by("term").agg(pl.sum("authors", "weight", "expected"), pl.max("score"))
        terms = terms.with_columns(
            term=pl.Series(uses.spell(terms["term"].to_numpy())),
            expected=pl.col("expected") * pl.col("authors") / pl.col("weight"),
        )
        return terms.select(*FIGURES).cast(FIGURES).sort(-pl.col("score"), -pl.col("authors"), "term")


def _hashes(texts: Sequence[str]) -> Array:
    tokens = tokenise(pl.Series(texts))
    terms = as_terms(tokens, read(tokens).flags)
    return terms.hashes[terms.terms[terms.flags & STOP_WORD == 0]]
