"""What a topic's forecasts rest on, in words."""

from collections.abc import Iterable, Mapping

from groundswell.core.words import listing
from groundswell.forecast.forecaster import Forecaster
from groundswell.forecast.panel import Panel

_NAMES = {"text": "the text", "history": "past records", "calendar": "the calendar", "plans": "announced gatherings"}


def named(signal: str) -> str:
    """A name from `Forecaster.reads`."""
    series = signal.removeprefix("series.")
    return _NAMES.get(signal, signal) if series == signal else f"the series “{series}”"


def basis(forecasters: Mapping[int, Forecaster], panel: Panel) -> str:
    """Of the forecasters of each lead. It passes no judgement: whether the text helps is for a backtest to say."""
    sentences: dict[str, list[int]] = {}
    for lead, forecaster in forecasters.items():
        sentences.setdefault(_sentence(forecaster, panel), []).append(lead)
    if len(sentences) <= 1:
        return next(iter(sentences), "No forecasts yet, for lack of records.")
    return " ".join(f"{_leads(leads)}: {sentence}" for sentence, leads in sentences.items())


def leaves_out_text(forecasters: Iterable[Forecaster], panel: Panel) -> bool:
    tried = [one for one in forecasters if one.is_default and "text" in one.recipe.signals and not one.events.basis()]
    return bool(tried) and not any("text" in one.reads(panel) for one in tried)


def _sentence(forecaster: Forecaster, panel: Panel) -> str:
    if forecaster.refusal:
        return f"{forecaster.events.basis()} {refused(forecaster)}"
    if not forecaster.is_default:
        return forecaster.events.basis()
    read = forecaster.reads(panel)
    inputs = listing([named(signal) for signal in read], len(read)) or "each place's base rate"
    remark = "" if "text" in read else forecaster.events.basis()
    return f"Forecasts rest on {inputs}. {remark}".strip()


def refused(forecaster: Forecaster) -> str:
    return f"The {forecaster.recipe.method} method cannot be fitted: {forecaster.refusal}."


def _leads(leads: Iterable[int]) -> str:
    numbers = [str(lead) for lead in leads]
    return f"Lead{'s' if len(numbers) > 1 else ''} {listing(numbers, len(numbers))}"
