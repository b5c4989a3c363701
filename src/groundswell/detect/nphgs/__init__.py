"""Chen and Neill's non-parametric heterogeneous graph scan (KDD 2014)."""

from groundswell.detect.nphgs.detector import NphgsDetector

__all__ = ["NphgsDetector"]
