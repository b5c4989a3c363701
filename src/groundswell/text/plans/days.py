"""Finds the days that a text names, such as "tomorrow", "sábado 15" and "March 3rd", and gives them their dates."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache

from groundswell.text.languages import languages
from groundswell.text.plans.words import WORD, spellings, stop_words

# In days, by judgement.
HORIZON = 90  # a date further ahead is more often last year's
_RECENT = 30  # a date this far back is not read in another way to make it a coming one
_JUST_PAST = 7  # the same for a day of the month without its month

_NUMBER_ENDS = r"(?![\w%°]|[:/.,]\d)"


@dataclass
class Day:
    """Adjacent words for one day, as in "tomorrow (Sunday 2/16)"."""

    start: int
    end: int
    parts: dict[str, str] = field(default_factory=dict)  # by the names of the groups in `Days`
    date: "date | None" = None  # None if the parts fit no date

    @property
    def is_weekday_alone(self) -> bool:
        """Whether only the words around it tell the coming day from the last."""
        return self.parts.keys() <= {"weekday", "short", "this"}


def _any_of(entries: Iterable[str]) -> str:
    """A pattern for any of the entries, the longest first. Without entries it matches nothing."""
    phrases = sorted(set(spellings(entries)), key=lambda phrase: (-len(phrase), phrase))
    return "(?:" + ("|".join(map(re.escape, phrases)).replace("\\ ", "[ -]") or "(?!)") + ")"


class Days:
    """The reader of one language."""

    def __init__(self, code: str) -> None:
        words, names = languages()[code].plans, languages()[code].tables.months
        self._orders, self._stop_words = words.date_orders, stop_words(code)
        self._months = [spellings([name]) for name in names]
        self._weekdays = {
            name: number
            for entries in (words.weekdays, words.short_weekdays)
            for number, entry in enumerate(entries)
            for name in spellings([entry])
        }
        by_offset = enumerate((words.yesterday, words.today, words.tomorrow, words.day_after_tomorrow), -1)
        self._offsets = {name: offset for offset, entries in by_offset for name in spellings(entries)}
        month = _any_of(name[:size] for own in self._months for name in own for size in (3, 4, len(name)))
        on, ordinal, hours = _any_of(words.on), _any_of(words.ordinals), _any_of(words.after_hour)
        link = f"(?:{_any_of(languages()[code].tables.within_date + words.on)} )?"
        day = rf"[0-3]?\d(?:{ordinal}|°)?"
        month_first = (
            rf"(?P<month1>{month})\.? ?{link}(?P<day1>{day}){_NUMBER_ENDS}(?! ?{hours}\b| {link}{month}\b(?! \d))"
        )
        patterns = [
            rf"{_any_of(words.not_days)}|24/7|{_any_of(words.named_after_days)}\.? {link}{day} {link}{month}",
            rf"(?P<clock>\d\d?(?:[:.]\d\d)? ?{hours}(?:\d\d)?|\d\d?:\d\d|{_any_of(words.times)}"
            rf"|{_any_of(words.before_hour)} \d\d?(?:[:.]\d\d)?{_NUMBER_ENDS}(?! {link}{month}\b(?! \d)))",
            r"(?P<iso>\d{4}-\d\d-\d\d)",
            r"(?P<numbers>\d\d?/\d\d?(?:/\d{2,4})?(?!/)|\d\d?[.-]\d\d?[.-]\d{2,4}|\d\d?\.\d\d?\.)",
            rf"(?:(?P<day2>{day})\.?[ /-]?{link}(?P<month2>{month})"
            rf"{'|' + month_first if 'md' in self._orders else ''})(?:,? {link}(?P<year>(?:19|20)\d\d))?",
            r"(?P<initial>[0-3]?\d-?[a-z])" if words.month_initials else "(?!)",
            rf"(?P<number>{day}){_NUMBER_ENDS}",
            rf"(?P<relative>{_any_of(self._offsets)})(?:'?s)?",
            rf"(?P<weekday>{_any_of(words.weekdays)})(?:'s)?",
            rf"(?P<short>{_any_of(words.short_weekdays)})",
            *(rf"(?P<{name}>{_any_of(getattr(words, name))})" for name in ("next_week", "next", "last", "this")),
        ]
        self._parts = re.compile(rf"(?<![\w$€£/])(?=\w)(?:{'|'.join(patterns)})(?!\w)")
        self._between = re.compile(rf"(?:[ ,.(#-]|{on}\b)*")
        self._after_on = re.compile(rf"\b{on} $")
        self._before_number = re.compile(rf"\b{_any_of(words.before_day_number)} $")

    def find(self, text: str, plain: str, today: date) -> tuple[list[Day], list[int]]:
        """The days in a text, and where it gives times of day. `plain` is the text folded."""
        days, clocks = list[Day](), []
        for match in self._parts.finditer(plain):
            parts = {name.rstrip("12"): value for name, value in match.groupdict().items() if value}
            if "clock" in parts:
                clocks.append(match.start())
            elif parts:
                last = days[-1] if days and self._between.fullmatch(plain, days[-1].end, match.start()) else None
                if not self._is_meant(text, plain, match, parts, last):
                    continue
                if last and last.parts.keys().isdisjoint(parts):
                    last.end, last.parts = match.end(), last.parts | parts
                else:
                    days.append(Day(match.start(), match.end(), parts))
        days = [day for day in days if day.parts.keys() - {"this", "next", "last", "next_week"}]
        for day in days:
            day.date = self._date(day.parts, today)
        return days, clocks

    def _is_meant(self, text: str, plain: str, match: re.Match[str], parts: dict[str, str], last: Day | None) -> bool:
        """False for the likes of "the 2nd amendment", "segunda marcha", "in the sun" and "5m"."""
        start, end = match.span()
        if "initial" in parts:
            return text[end - 1].isupper() or text[start - 1 : start] == "#"
        if not parts.keys() & {"number", "short"}:
            return True
        after = WORD.match(plain, end + 1) if plain[end : end + 1] == " " else None
        if after and after[0] not in self._stop_words and not self._parts.match(plain, end + 1):
            return False
        if "number" in parts:
            follows_day = last and last.parts.keys() & {"weekday", "short", "relative"}
            return bool(follows_day or self._before_number.search(plain, max(start - 20, 0), start))
        before = plain[:start].rsplit(" ", 2)[-2:][0]
        return bool(last or before not in self._stop_words or self._after_on.search(plain, max(start - 20, 0), start))

    def _date(self, parts: dict[str, str], today: date) -> date | None:
        name = parts.get("weekday") or parts.get("short")
        weekday = self._weekdays[_spaced(name)] if name else None
        if "last" in parts:
            return None
        if "relative" in parts and "month" not in parts:
            return today + timedelta(self._offsets[_spaced(parts["relative"])])
        if parts.keys() & {"iso", "numbers", "month", "initial", "number"}:
            dates = [day for day in self._readings(parts, today) if weekday in (None, day.weekday())]
            earliest = -_JUST_PAST if parts.keys() <= {"number", "weekday", "short", "this"} else -_RECENT
            return next(
                (day for day in dates if (0 if "next" in parts else earliest) <= (day - today).days <= HORIZON), None
            )
        assert weekday is not None
        ahead = (weekday - today.weekday()) % 7
        if "next_week" in parts:
            ahead = 7 + weekday - today.weekday()
        elif "next" in parts and ahead <= 1:  # nobody calls tomorrow "next Saturday"
            ahead += 7
        return today + timedelta(ahead)

    def _readings(self, parts: dict[str, str], today: date) -> Iterator[date]:
        """The dates that numbers may mean, the likeliest first."""
        year = int(parts.get("year", 0))
        if "iso" in parts:
            year, month, day = _numbers(parts["iso"])
            options = [([month], day)]
        elif "numbers" in parts:
            one, other, year = [*_numbers(parts["numbers"]), 0][:3]
            options = [([one], other) if order == "md" else ([other], one) for order in self._orders]
        else:
            begins = parts.get("month") or parts.get("initial", "")[-1:]
            months = [n for n, names in enumerate(self._months, 1) if any(name.startswith(begins) for name in names)]
            options = [(months, _numbers(parts.get("day") or parts.get("initial") or parts["number"])[0])]
        years = [year + 2000 * (year < 100)] if year else range(today.year - 1, today.year + 2)
        for months, day in options:
            for each in years:
                for month in months:
                    with suppress(ValueError):
                        yield date(each, month, day)


def _numbers(text: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", text)))


def _spaced(phrase: str) -> str:
    return phrase.replace("-", " ")


days_in = cache(Days)
