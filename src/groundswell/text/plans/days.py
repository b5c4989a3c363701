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
_JUST_PAST, _MONTH = 7, 31  # the same two limits for a day of the month without its month

_MODIFIERS = {"this", "next", "last"}
_NUMBER_ENDS = r"(?![\w%°]|[:/.,]\d)"


@dataclass
class Day:
    """Adjacent words for one day, as in "tomorrow (Sunday 2/16)"."""

    start: int
    end: int
    parts: dict[str, str] = field(default_factory=dict)  # by the names of the groups in `Days`
    date: "date | None" = None  # None if the parts fit no date

    @property
    def may_be_past(self) -> bool:
        """Whether only the words around it tell a coming day from one just gone, as with "Saturday" and "the 15th"."""
        return self.parts.keys() <= {"weekday", "short", "this", "number", "initial"}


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
        on, ordinal, hours = (
            _any_of(words.on + words.before_ordinal),
            _any_of(words.ordinals),
            _any_of(words.after_hour),
        )
        link = f"(?:{_any_of(languages()[code].tables.within_date + words.on + words.before_ordinal)} )?"
        day = rf"[0-3]?\d(?:{ordinal}|°)?"
        month_first = (
            rf"(?P<month1>{month})[.,]? ?{link}(?P<day1>{day}){_NUMBER_ENDS}(?! ?{hours}\b| {link}{month}\b(?! \d))"
        )
        patterns = [
            rf"{_any_of(words.not_days)}|24/7|{_any_of(words.named_after_days)}\.? {day} {link}{month}",
            rf"(?P<clock>(?:\d\d?-)?\d\d?(?:[:.]\d\d)? ?{hours}(?:\d\d)?|\d\d?:\d\d|{_any_of(words.times)}"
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
        self._between = re.compile(rf"(?:[ ,:(#–-]|{on}\b)*")
        self._after_on = re.compile(rf"\b{_any_of(words.on)} $")
        self._before_number = re.compile(rf"\b{_any_of(words.before_day_number)} $")
        self._before_ordinal = re.compile(rf"\b{_any_of(words.before_ordinal)} $")

    def find(self, text: str, plain: str, today: date) -> tuple[list[Day], list[int]]:
        """The days in a text, and where it gives times of day. `plain` is the text folded."""
        days, clocks = list[Day](), []
        for match in self._parts.finditer(plain):
            parts = {name.rstrip("12"): value for name, value in match.groupdict().items() if value}
            if "clock" in parts:
                clocks.append(match.start())
            elif parts:
                last = (
                    days[-1] if days and self._continues(days[-1], parts, plain[days[-1].end : match.start()]) else None
                )
                if not self._is_meant(text, plain, match, parts, last):
                    continue
                if last and last.parts.keys().isdisjoint(parts):
                    last.end, last.parts = match.end(), last.parts | parts
                else:
                    days.append(Day(match.start(), match.end(), parts))
        days = [day for day in days if day.parts.keys() - {*_MODIFIERS, "next_week"}]
        for day in days:
            day.date = self._date(day.parts, today)
        return days, clocks

    def _continues(self, day: Day, parts: dict[str, str], between: str) -> bool:
        if parts.keys() & _MODIFIERS and "relative" not in day.parts:
            return between == " "
        return bool(self._between.fullmatch(between.removeprefix(".") if "short" in day.parts else between))

    def _is_meant(self, text: str, plain: str, match: re.Match[str], parts: dict[str, str], last: Day | None) -> bool:
        """False for the likes of "the 2nd amendment", "segunda marcha", "in the sun" and "5m"."""
        start, end = match.span()
        if "initial" in parts:
            return text[end - 1].isupper()
        if not parts.keys() & {"number", "short"}:
            return True
        before = plain[max(start - 20, 0) : start]
        after = WORD.match(plain, end + 1) if plain[end : end + 1] == " " else None
        stands_alone = not after or after[0] in self._stop_words or bool(self._parts.match(plain, end + 1))
        if "short" in parts:
            is_led = last or self._after_on.search(before) or self._stop_words.isdisjoint(before.split()[-1:])
            return stands_alone and bool(is_led)
        if (last and last.parts.keys() & {"weekday", "short"}) or self._before_number.search(before):
            return True
        return stands_alone and not parts["number"].isdigit() and bool(self._before_ordinal.search(before))

    def _date(self, parts: dict[str, str], today: date) -> date | None:
        name = parts.get("weekday") or parts.get("short")
        weekday = self._weekdays[name.replace("-", " ")] if name else None
        if "last" in parts:
            return None
        if "relative" in parts and "month" not in parts:
            return today + timedelta(self._offsets[parts["relative"].replace("-", " ")])
        has_month = bool(parts.keys() & {"iso", "numbers", "month", "initial"})
        if has_month or "number" in parts:
            back, ahead = (_RECENT, HORIZON) if has_month else (_JUST_PAST if name is None else _MONTH, _MONTH)
            near = [
                day
                for day in self._readings(parts, today)
                if -back * ("next" not in parts) <= (day - today).days <= ahead
            ]
            if not has_month and name:  # February and March have the same weekdays
                near.sort(key=lambda day: abs(day - today))
            found = next((day for day in near if weekday in (None, day.weekday())), None)
            if found or has_month or weekday is None:  # else the number is no day, as in "Saturday 10 to 2"
                return found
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


days_in = cache(Days)
