"""Finds a topic rising across a region, from counts alone."""

from groundswell.detect.regional.scan import regional_warm_up, regional_window, scan_regions

__all__ = ["regional_warm_up", "regional_window", "scan_regions"]
