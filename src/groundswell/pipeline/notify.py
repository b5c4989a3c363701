"""The step that sends each destination what it has not been sent yet."""

import hmac
import math
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.files import fingerprint
from groundswell.core.results import Results
from groundswell.output.episodes import latest_period
from groundswell.output.notify.choice import Choice, chosen
from groundswell.output.notify.destination import Destination, Message
from groundswell.output.notify.messages import Writer
from groundswell.output.notify.news import Item, alert_items, forecast_items, old_news, quiet_items
from groundswell.output.notify.record import Record
from groundswell.output.notify.updates import size_keys, sizes_told, updates
from groundswell.settings import Settings
from groundswell.settings.live import Recipient
from groundswell.store import Inbox, Store, kept_alerts
from groundswell.store.key import load_key

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = timedelta(days=1)
_LATE = timedelta(days=7)  # how far back late posts may raise an alert that is still sent
# Keys in a destination's record for its last digest, its first forecasts, and how far back alerts are looked for.
_DIGEST, _FORECASTS, _HORIZON = "digest", "forecasts", "horizon"
_RULE = "rule "  # begins the key of each rule that the destination has met
_FILTER, _PASSED = "filter ", "passed "  # begin the key of its kinds and places, and the keys of what those left out


def notify(
    settings: Settings, results: Results, report_path: Path, store: Store, now: datetime | None = None
) -> list[str]:
    """Send what is new, and a digest if one is due. The caller holds the store's lock.

    Each message is recorded as soon as it has gone. Returns the failures, which the next run tries again.
    """
    now, failures = (now or datetime.now(UTC)).astimezone(UTC), []
    quiet = _quiet(settings, store, now)
    writer = Writer(results, report_path, settings.notify.desk_url)
    for destination, entries in _destinations(settings).items():
        name = hmac.digest(load_key(store.root), destination.setting.encode(), "sha256")[:16].hex()
        record = Record(store, name)
        choices, unknown = _choices(settings, results, destination, entries)
        failures += unknown
        items, backlog = _present(settings, results, quiet, record, now)
        news = _unsent(items, backlog, chosen(items, choices), entries, record, now)
        record.commit()
        try:
            destination.url()  # a missing secret shows now, not on the day of the first alert
        except InputError as error:
            failures.append(f"{error} What is due will be sent once it is.")
            continue
        if news and (failure := _deliver(destination, writer.news(news))):
            failures.append(failure)
        else:
            record.add([*_keys_of(news), *size_keys(news)], now)
            _keep_sent(store, results, news)
            _move_horizon(results, record)
            record.commit()
        due = _digest_time(settings, now)
        if due and due > record.keys[_DIGEST]:
            told = chosen(_digest_items(settings, results, quiet), choices)
            if failure := _deliver(destination, writer.digest(told, _digest_days(settings), now)):
                failures.append(failure)
            else:
                _keep_sent(store, results, told)
                record.keys[_DIGEST] = now
                record.commit()
    return list(dict.fromkeys(failures))


def send_test(settings: Settings, results: Results, report_path: Path, store: Store) -> str:
    """Send a digest to every destination now, whatever the schedule. Returns a sentence that says so."""
    destinations, now = _destinations(settings), datetime.now(UTC)
    if not destinations:
        raise InputError('There is nobody to notify. Add urls = ["${ALERT_MAIL}"] under [notify], and set ALERT_MAIL.')
    writer, errors = Writer(results, report_path, settings.notify.desk_url), list[GroundswellError]()
    items = _digest_items(settings, results, _quiet(settings, store, now))
    for destination, entries in destinations.items():
        choices, unknown = _choices(settings, results, destination, entries)
        errors += map(InputError, unknown)
        try:
            destination.send(writer.digest(told := chosen(items, choices), _digest_days(settings), now))
            _keep_sent(store, results, told)
        except GroundswellError as error:
            errors.append(error)
    if errors:
        raise type(errors[0])("\n".join(map(str, errors)))
    return f"Sent a digest to {', '.join(map(str, destinations))}."


def _destinations(settings: Settings) -> dict[Destination, list[Recipient]]:
    """Each URL with its entries, of which it may have several."""
    entries = settings.notify.urls
    urls = [entry.url for entry in entries]
    return {Destination(urls.index(url) + 1, url): [entry for entry in entries if entry.url == url] for url in urls}


def _choices(
    settings: Settings, results: Results, destination: Destination, entries: list[Recipient]
) -> tuple[list[Choice], list[str]]:
    """What the entries choose, and a failure for each unknown place. Their other places still count."""
    choices, failures = [], []
    for entry in entries:
        names = set()
        for place in entry.places:
            from groundswell.places import Locator  # slow to import

            try:
                names.update(Locator("as-given", settings.places.countries).names_in(place, results.holders))
            except InputError as error:
                failures.append(f"The places of {destination}: {error}")
        choices.append(Choice(set(entry.kinds), names if entry.places else None))
    return choices, failures


def _present(
    settings: Settings, results: Results, quiet: list[Item], record: Record, now: datetime
) -> tuple[list[Item], list[Item]]:
    """All that might be news for a destination, and the backlog among it.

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
        alerts = list(alert_items(results, results.clock.period(record.keys[_HORIZON])))
        alerts = [item for item in alerts if item.fields["mark"] in (None, "right")]
        items += alerts
        backlog += alerts if first_time else []
        present = min(now, results.clock.start(latest + 1))  # an archive's is the end of its posts
        known += [item for item in alerts if item.rule in added and item.ends < present - _DAY]
    else:
        record.keys.pop(_HORIZON, None)
    filters = (key for key in record.keys if key.startswith(_FILTER))
    record.prune({_DIGEST, _FORECASTS, _HORIZON, *rules, *filters, *_keys_of(items)}, now)
    return items, known + [item for item in backlog if item.ends < now - _DAY]


def _unsent(
    items: list[Item], backlog: list[Item], wanted: list[Item], entries: list[Recipient], record: Record, now: datetime
) -> list[Item]:
    """The news and the updates among the `wanted` items. What is no news goes straight into the record.

    An item that a filter leaves out may yet spread to its kinds and places. But it is no news to another filter.
    """
    known = [*backlog, *old_news(items, set(record.keys)), *(item for item in wanted if item.fields.get("mark"))]
    filter = _FILTER + fingerprint([(sorted(entry.kinds), sorted(entry.places)) for entry in entries])
    if filter not in record.keys:
        passed = {key.removeprefix(_PASSED) for key in record.keys if key.startswith(_PASSED)}
        known += [item for item in old_news(items, passed) if item in wanted]
        record.keys = {key: time for key, time in record.keys.items() if not key.startswith(_FILTER)}
    left_out = (_PASSED + key for key in _keys_of([item for item in items if item not in wanted]))
    told = sizes_told(known, record.keys)
    record.add([filter, *left_out, *_keys_of(known), *size_keys(known, told)], now)
    grown = updates({item: told[item] for item in wanted if item in told})
    return [*(item for item in wanted if item not in known), *grown]


def _keys_of(items: list[Item]) -> set[str]:
    return {key for item in items for key in item.keys}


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


def _digest_items(settings: Settings, results: Results, quiet: list[Item]) -> list[Item]:
    first = math.floor((latest_period(results) or 0) - _digest_days(settings) / results.clock.days) + 1
    return [*quiet, *alert_items(results, first), *forecast_items(results)]


def _digest_days(settings: Settings) -> int:
    return 2 if settings.notify.digest == "daily" else 8  # one more than its span, as the last may have only begun


def _keep_sent(store: Store, results: Results, items: list[Item]) -> None:
    ids = [item.id for item in items if item.id]
    if ids and kept_alerts.keep(store, results.alerts, ids, results.clock, results.last_scanned):
        store.commit()


def _deliver(destination: Destination, message: Message) -> str | None:
    """Returns the failure, if there was one."""
    try:
        destination.send(message)
    except GroundswellError as error:
        return f"{error} The next run will try again."
    return None
