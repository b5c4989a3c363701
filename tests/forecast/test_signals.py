"""A new signal needs its own module, which this file stands for, and a line in the registry."""

import runpy
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from forecast.simulated import simulate

from groundswell.forecast.methods.registry import fit_method
from groundswell.forecast.panel import Horizon
from groundswell.forecast.signals import registry
from groundswell.forecast.signals.source import Feature, Source
from groundswell.settings import topics


@dataclass(frozen=True)
class Payday(Source):
    reads = "paydays"

    def features(self, panel, horizon):
        yield Feature("payday", "pay", 2.0 * (np.arange(panel.shape[1]) % 10 == 0))

    def phrases(self, panel, step):
        return {"pay": ("it is payday", "it is not payday")}


def learn(panel):
    return [Payday()]


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(registry.FIRST_STAGE, "payday", f"{__name__}:learn")
    monkeypatch.setattr(registry, "SIGNALS", (*registry.SIGNALS, "payday"))


def test_a_registered_signal_is_used_and_named_in_a_reason(registered):
    world = simulate(6, 120)
    panel = replace(world, events=np.maximum(world.events, np.arange(120) % 10 == 0)).panel()
    with_it, without = (
        fit_method("default", panel.known_for(100, Horizon()), Horizon(), signals)
        for signals in (["history", "payday"], ["history"])
    )
    assert with_it.reads() == ("history", "paydays")
    assert with_it.predict(panel, np.array([110])).min() > 0.5 > without.predict(panel, np.array([110])).mean()
    for first, *_ in with_it.reasons(panel, 110):
        assert first.text.startswith("it is payday (odds ×")
        assert first.effect > 1


def test_the_settings_take_their_signals_from_the_registry(registered):
    topic = runpy.run_path(topics.__file__, run_name=topics.__name__)["Topic"]
    assert topic().signals == ["text", "history", "calendar", "plans", "payday"]
    assert topic(signals="payday").signals == ["payday"]


def test_the_settings_import_no_numerical_library():
    script = "import sys, groundswell.settings; print({'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
