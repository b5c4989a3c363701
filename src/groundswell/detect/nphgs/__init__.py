"""Chen and Neill's non-parametric heterogeneous graph scan (KDD 2014), built from their slides.

Where it departs from them:
- Influence is the author's followers, since Klout has closed, and sentiment is VADER's.
- A node's past is the periods in which it was active. With too few, it is compared with all rare nodes of its kind.
- Counts of places and terms are shares of all posts, so that a busy day does not raise them all.
- Only the nodes with the smallest p-values are seeds.
- Replies and reposts are followed within a period. An absent post that is answered or repeated gets a node.

In long posts, common words join most of a period's significant nodes into one cluster.
"""

from groundswell.detect.nphgs.detector import NphgsDetector

__all__ = ["NphgsDetector"]
