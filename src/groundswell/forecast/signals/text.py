"""Features from text: how much is being said, against what the same place said before."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from groundswell.forecast.panel import Floats, Horizon, Integers, Mask, Panel
from groundswell.forecast.signals.series import decayed, delayed, duration, periods, ratio, totals
from groundswell.forecast.signals.source import AREAS, Feature, Phrases, Source, in_each_area

# Set by judgement.
QUICK_DAYS, SLOW_DAYS = 3, 10  # half-lives
NORMAL_DAYS = 365  # a whole year, so that no season biases the normal level
DYNAMIC_WORDS = 5  # the dynamic index counts the posts with any of this many top words
MOST_NAMED_WORDS = 3


def fresh_text(panel: Panel, horizon: Horizon) -> Mask:
    """The steps whose forecast has recent text to go on."""
    return delayed(decayed(panel.covered * 1.0, periods(QUICK_DAYS, panel.clock)), horizon.lead, 0) > 0.3


@dataclass(frozen=True)
class TextIndex(Source):
    """Features of one index of the text.

    Attributes
    ----------
    name : what the index counts
    columns : its keywords; None for the posts that hold each period's top dynamic words
    reference : changes are measured from this many steps before the step that is forecast
    levels : also give absolute levels. They drift as a platform grows, so they serve only where history is missing.
    floor : added to every rate, so that a few posts in a small place are not a surge
    last_trained : the last step of training. For a training step with less than a year of text before it, the normal
        level uses the text up to this step. Forecast steps come later, so they use only earlier text.
    """

    reads = "text"

    name: str
    columns: Integers | None
    reference: int
    levels: bool
    floor: float = 1.0
    last_trained: int = 0

    def learn(self, panel: Panel) -> "TextIndex":
        index = self.index(panel)
        with_posts = index[index.any(axis=1)][:, panel.covered]
        floor = max(0.5 * float(with_posts.sum()) / max(with_posts.size, 1), 0.2)
        return replace(self, floor=floor, last_trained=panel.shape[1] - 1)

    def index(self, panel: Panel) -> Floats:
        """As (locations, steps). Keywords count by the root of their number, so that no single word dominates."""
        if self.columns is None:
            assert panel.dynamic is not None
            counts = panel.dynamic[:, [DYNAMIC_WORDS - 1]]
        else:
            counts = panel.static[:, self.columns].sqrt()
        return counts.sum(axis=1, dtype=np.float64).reshape(panel.shape[::-1]).T

    def phrases(self, panel: Panel, step: int) -> Phrases:
        return in_each_area({"text": ("posts on the topic are up", "posts on the topic show no unusual rise")})

    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        index = self.index(panel)
        covered = panel.covered * 1.0
        quick_life, slow_life = periods(QUICK_DAYS, panel.clock), periods(SLOW_DAYS, panel.clock)
        quick_rates = ratio(decayed(index, quick_life), decayed(covered, quick_life), 0.01)
        slow_rates = ratio(decayed(index, slow_life), decayed(covered, slow_life), 0.01)

        def feature(what: str, theme: str, values: Floats) -> Feature:
            return Feature(f"{self.name}: {what}", theme, delayed(2 * values, horizon.lead))

        levels = {}
        series = (totals(rates, panel) for rates in (ratio(index, covered), quick_rates, slow_rates))
        for area, *rates in zip(AREAS, *series, strict=True):
            now, quick, slow = (np.log(rate + self.floor) for rate in rates)
            silent = np.where(np.cumsum(np.nan_to_num(rates[0]), axis=-1) > 0, 0, np.nan)
            normal = self._normal(slow, panel) + silent
            levels[area] = quick - normal
            before = delayed(quick, self.reference - horizon.lead)
            yield feature(f"jump {area}", f"text {area}", (now - delayed(slow, 1)) / 2)
            yield feature(f"change {area}", f"text {area}", quick - before)
            if self.levels:
                for days, level in ((QUICK_DAYS, quick), (SLOW_DAYS, slow)):
                    yield feature(f"level {area} over {duration(days, panel.clock)}", f"text {area}", level - normal)
        for area in ("here", "nearby"):
            yield feature(f"level {area} against everywhere", f"text {area}", levels[area] - levels["everywhere"])

    def _normal(self, logs: Floats, panel: Panel) -> Floats:
        """The mean over the past year's steps whose text is known."""
        window = round(periods(NORMAL_DAYS, panel.clock))
        stops = np.maximum(
            np.arange(panel.shape[1]), min(int(np.argmax(panel.covered)) + window - 1, self.last_trained)
        )

        def windowed(series: Floats) -> Floats:
            sums = np.cumsum(series, axis=-1)
            return (sums - delayed(sums, window, 0))[..., stops]

        return ratio(windowed(np.where(panel.covered, logs, 0)), windowed(panel.covered * 1.0))


def led_by(panel: Panel, step: int, words: Integers) -> dict[str, list[str]]:
    """By theme, how each location's reason ends if its posts are up: with those of `words` that rose most."""
    quoted = (", ".join(f"“{word}”" for word in rising) for rising in _rising_words(panel, step, words))
    return {"text here": [f", led by {names}" if names else "" for names in quoted]}


def _rising_words(panel: Panel, step: int, words: Integers) -> list[list[str]]:
    """For each location, the words whose recent use most exceeds their earlier use."""
    covered = np.flatnonzero(panel.covered[: max(step + 1, 0)])
    quick, slow = (0.5 ** ((step - covered) / periods(days, panel.clock)) for days in (QUICK_DAYS / 2, SLOW_DAYS * 2))
    contrast = np.zeros((1, panel.shape[1]))
    contrast[0, covered] = quick / max(quick.sum(), 1e-9) - slow / max(slow.sum(), 1e-9)
    by_location = sparse.kron(sparse.csr_array(contrast), sparse.eye_array(len(panel.locations)), format="csr")
    rise = sparse.csr_array(by_location @ panel.static[:, words].sqrt())
    rise.sort_indices()
    named = []
    for start, stop in zip(rise.indptr[:-1], rise.indptr[1:], strict=True):
        top = start + np.argsort(-rise.data[start:stop], kind="stable")[:MOST_NAMED_WORDS]
        named.append([panel.keywords[words[rise.indices[at]]] for at in top if rise.data[at] > 0.05])
    return named
