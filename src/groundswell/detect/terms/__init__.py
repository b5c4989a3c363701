"""The default detector: unusually many reports of one kind of hazard, and terms that unusually many authors share.

A *use* is one term in one post. It has a weight, and an author's weights for a term in a place sum to at most one.
A term's *count* is the sum of its weights: its weighted authors. A place's *volume* is the sum of all its counts.
A *node* is a term in a place, and a *cluster* a set of nodes that share authors. A *report* is a post that may tell of
a hazard, and a *pool* the reports of one kind in some places and periods. A *lag* counts periods back.

`summary` and `weights` turn a period's posts into uses. Periods are scanned side by side, in `stacks`. `nodes` picks
their nodes, `history` reads their past, and `expectation` says what counts would be ordinary. `scan` finds `clusters`
with `search`, adds `evidence` to their scores, and has `regions` say where each is and `subjects` what it is about.
`pools` finds the pools of `reports` that exceed their `report_rates`, `pooled` reads their posts, and `hazards` unites
each with its clusters. `describe` makes them all candidates. `revision` takes deleted posts out of a summary.
"""

from groundswell.detect.terms.detector import TermDetector

__all__ = ["TermDetector"]
