"""The step that sends each destination what it has not been sent yet."""

import hmac
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.files import fingerprint
from groundswell.core.results import Results
from groundswell.output.episodes import latest_period
from groundswell.output.notify.destination import Destination, Message
from groundswell.output.notify.messages import digest_alerts, digest_message, news_message
from groundswell.output.notify.news import Item, alert_items, forecast_items, old_news, quiet_items
from groundswell.output.notify.record import Record
from groundswell.settings import Settings
from groundswell.store import Inbox, Store, kept_alerts
from groundswell.store.key import load_key

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = timedelta(days=1)
_LATE = timedelta(days=7)  # how far back late posts may raise an alert that is still sent
# Keys in a destination's record for its last digest, its first forecasts, and how far back alerts are looked for.
_DIGEST, _FORECASTS, _HORIZON = "digest", "forecasts", "horizon"
_RULE = "rule "  # begins the key of each rule that the destination has met


def notify(
    settings: Settings, results: Results, report_path: Path, store: Store, now: datetime | None = None
) -> list[str]:
    """Send what is new, and a digest if one is due. The caller holds the store's lock.

    Each message is recorded as soon as it has gone. Returns the failures, which the next run tries again.
    """
    now, failures = (now or datetime.now(UTC)).astimezone(UTC), []
    quiet = _quiet(settings, store, now)
    for destination in _destinations(settings):
        name = hmac.digest(load_key(store.root), destination.setting.encode(), "sha256")[:16].hex()
        record = Record(store, name)
        news = _unsent(settings, results, quiet, record, now)
        record.commit()
        try:
            destination.url()  # a missing secret shows now, not on the day of the first alert
        except InputError as error:
            failures.append(f"{error} What is due will be sent once it is.")
            continue
        if news and (failure := _deliver(destination, news_message(results, news, report_path))):
            failures.append(failure)
        else:
            record.add((key for item in news for key in item.keys), now)
            _keep_sent(store, results, [item.id for item in news if item.id])
            _move_horizon(results, record)
            record.commit()
        due = _digest_time(settings, now)
        if due and due > record.keys[_DIGEST]:
            if failure := _deliver(destination, _digest(settings, results, quiet, report_path, now)):
                failures.append(failure)
            else:
                _keep_sent(store, results, digest_alerts(results, _digest_days(settings))["id"].to_list())
                record.keys[_DIGEST] = now
                record.commit()
    return list(dict.fromkeys(failures))


def send_test(settings: Settings, results: Results, report_path: Path, store: Store) -> str:
    """Send a digest to every destination now, whatever the schedule. Returns a sentence that says so."""
    destinations, now = _destinations(settings), datetime.now(UTC)
    if not destinations:
        raise InputError('There is nobody to notify. Add urls = ["${ALERT_MAIL}"] under [notify], and set ALERT_MAIL.')
    message, errors = _digest(settings, results, _quiet(settings, store, now), report_path, now), []
    for destination in destinations:
        try:
            destination.send(message)
        except GroundswellError as error:
            errors.append(error)
    if len(errors) < len(destinations):
        _keep_sent(store, results, digest_alerts(results, _digest_days(settings))["id"].to_list())
    if errors:
        raise type(errors[0])("\n".join(map(str, errors)))
    return f"Sent a digest to {', '.join(map(str, destinations))}."


def _destinations(settings: Settings) -> list[Destination]:
    urls = settings.notify.urls
    return [Destination(urls.index(url) + 1, url) for url in dict.fromkeys(urls)]


def _unsent(settings: Settings, results: Results, quiet: list[Item], record: Record, now: datetime) -> list[Item]:
    """The news for a destination. Old news and backlog go straight into its record.

    Backlog is whatever ended over a day ago, the first time that the destination meets alerts, forecasts or a rule.
    """
    latest = latest_period(results)
    forecasts = list(forecast_items(results, settings.notify.forecast_above))
    items, backlog = [*quiet, *forecasts], [] if _FORECASTS in record.keys else forecasts
    record.add([_FORECASTS] if results.forecasts.height else [], now)
    record.add([_DIGEST], now - _DAY)
    rules, known = {_RULE + fingerprint(rule.model_dump()): rule.name for rule in settings.rules}, []
    added = {name for key, name in rules.items() if key not in record.keys}
    record.keys = {key: time for key, time in record.keys.items() if key in rules or not key.startswith(_RULE)}
    record.add(rules, now)
    if settings.notify.alerts and latest is not None:
        first_time = _HORIZON not in record.keys
        record.add([_HORIZON], results.clock.start(latest) - _LATE)
        alerts = list(alert_items(results, record.keys[_HORIZON]))
        items += alerts
        backlog += alerts if first_time else []
        present = min(now, results.clock.start(latest + 1))  # an archive's is the end of its posts
        known += [item for item in alerts if item.rule in added and item.ends < present - _DAY]
    else:
        record.keys.pop(_HORIZON, None)
    known += old_news(items, set(record.keys))
    known += [item for item in backlog if item.ends < now - _DAY]
    record.add((key for item in known for key in item.keys), now)
    record.prune({_DIGEST, _FORECASTS, _HORIZON, *rules, *(key for item in items for key in item.keys)}, now)
    return [item for item in items if item not in known]


def _move_horizon(results: Results, record: Record) -> None:
    if _HORIZON in record.keys and (latest := latest_period(results)) is not None:
        record.keys[_HORIZON] = results.clock.start(latest) - _LATE


def _quiet(settings: Settings, store: Store, now: datetime) -> list[Item]:
    return list(quiet_items(Inbox(store.root).quiet(settings.collect.quiet_minutes, now), now, settings.timezone))


def _digest_time(settings: Settings, now: datetime) -> datetime | None:
    """The last time at which a digest fell due."""
    digest, hour, zone = settings.notify.digest, settings.notify.digest_hour, ZoneInfo(settings.timezone)
    today = now.astimezone(zone).date()
    times = (datetime.combine(today - days * _DAY, time(hour), zone) for days in range(8))
    return next((due for due in times if due <= now and digest in ("daily", _WEEKDAYS[due.weekday()])), None)


def _digest(settings: Settings, results: Results, quiet: list[Item], report_path: Path, now: datetime) -> Message:
    return digest_message(results, quiet, _digest_days(settings), report_path, now)


def _digest_days(settings: Settings) -> int:
    return 2 if settings.notify.digest == "daily" else 8  # one more than its span, as the last may have only begun


def _keep_sent(store: Store, results: Results, ids: list[str]) -> None:
    if ids and kept_alerts.keep(store, results.alerts, ids, results.clock, results.last_scanned):
        store.commit()


def _deliver(destination: Destination, message: Message) -> str | None:
    """Returns the failure, if there was one."""
    try:
        destination.send(message)
    except GroundswellError as error:
        return f"{error} The next run will try again."
    return None
