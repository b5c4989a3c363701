import pytest
from forecast.fits import fit_once
from threadpoolctl import threadpool_limits

from groundswell.core.parallel import Workers
from groundswell.forecast.backtest.topic import Plan, backtest_topic
from groundswell.forecast.issuing import forecast_topic
from groundswell.forecast.past import TopicPast, locations_with_text
from groundswell.pipeline.forecast import read_records, topic_of
from groundswell.pipeline.inputs import read_inputs
from groundswell.places import Locator
from groundswell.settings import load_settings
from groundswell.store import Store


class Study:
    """A workspace with the one topic "unrest", whose text is handed over as if it had been counted."""

    def __init__(self, folder):
        self.folder, self.notes = folder, []

    def _past(self, events, text, topic, rest, locator, series=None, plans=None):
        """`series` is the table of the topic's one series, if its settings name one."""
        events.write_csv(self.folder / "events.csv")
        (self.folder / "groundswell.toml").write_text(f'[topics.unrest]\nevents = "events.csv"\n{topic}\n{rest}')
        settings, locator = load_settings(self.folder), locator or Locator("as-given")
        topic = topic_of(settings, "unrest")
        for setting in topic.series.values():
            series.write_csv(self.folder / setting.file)
        events, series, notes = read_records(
            topic, read_inputs(self.folder, settings), locator, locations_with_text(text)
        )
        self.notes = [note.text for note in notes]
        return TopicPast(topic, events, text, locator, None, settings.places.watched_names, series, plans), settings

    def backtest(self, events, text, topic="", backtest="", locator=None, as_run=False, **more):
        """One fit, unless the settings give `refit` or it is to refit `as_run` does."""
        refit = "" if as_run or "refit" in backtest else 'refit = "never"'
        past, settings = self._past(events, text, topic, f"[backtest]\n{backtest}\n{refit}", locator, **more)
        with Workers() as workers:
            found, notes = backtest_topic(
                past, Plan(**settings.backtest.model_dump(exclude={"events", "columns", "location"})), workers
            )
        self.notes += [note.text for note in dict.fromkeys(notes)]
        return found

    def run(self, events, text, topic="", locator=None, **more):
        past, _ = self._past(events, text, topic, "", locator, **more)
        store = Store(self.folder / "store")
        with Workers() as workers, store.writing():
            found = forecast_topic(past, store, workers)
            store.commit()
        self.notes += [note.text for note in found.notes]
        return found

    def said(self, words):
        return any(words in note for note in self.notes)

    def models(self):
        return sorted(path.name for path in self.folder.glob("store/derived/models-*/*"))


@pytest.fixture(autouse=True)
def shared_fits(monkeypatch):
    monkeypatch.setattr("groundswell.forecast.forecaster.fit_method", fit_once)


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """As in a run's tasks. More threads only slow these small fits."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
