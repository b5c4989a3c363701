"""Keeps a period comparable with its past when a platform starts or stops, since each has its own vocabulary."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from groundswell.detect.protocol import Array, Summary
from groundswell.detect.terms.summary import is_independent
from groundswell.detect.terms.windows import Windows

_MAJOR_SHARE = 0.15  # of the posts; set by judgement


def posts_by_platform(summary: Summary | None) -> dict[str, int]:
    if summary is None:
        return {}
    names = summary["platform_names"].tolist()
    counts = np.bincount(summary["platforms"][is_independent(summary["shares"])], minlength=len(names))
    return dict(zip(names, np.maximum(counts, 1).tolist(), strict=True))


def included_posts(names: Array, platforms: Array, excluded: frozenset[str]) -> Array:
    return np.array([name not in excluded for name in names.tolist()], np.bool_)[platforms]


def comparable(by_lag: Sequence[dict[str, int]], windows: Windows) -> tuple[frozenset[str], Array]:
    """The platforms to leave out of a scan and its past, and which lags to compare with.

    A major platform is left out when it has stopped, or is too new to have a past. Otherwise the periods that
    lack it are left out.
    """
    usable = np.array([bool(posts) for posts in by_lag])
    if len(set().union(*by_lag)) < 2:
        return frozenset(), usable
    now, past = Counter[str](), Counter[str]()
    for lag, posts in enumerate(by_lag):
        (now if lag < windows.span else past).update(posts)
    excluded = {name for name, count in past.items() if name not in now and count > _MAJOR_SHARE * past.total()}
    for name, count in now.items():
        if count > _MAJOR_SHARE * now.total():
            present = np.array([name in posts for posts in by_lag])
            if present[1:].sum() < windows.warm_up:
                excluded.add(name)
            else:
                usable &= present
    return frozenset(excluded), usable
