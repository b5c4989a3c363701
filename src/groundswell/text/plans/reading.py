"""Whether one text announces a gathering, and for which day."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from groundswell.core.files import fingerprint
from groundswell.text.languages import languages
from groundswell.text.plans.days import Day, days_in
from groundswell.text.plans.words import WORD, folded, likeliest_languages, spellings, stop_words

# In characters, by judgement.
_READ = 1500  # of a post
_REACH = 250  # from a gathering to its day
_SHORT_LINE = 30  # beside the day, in a line that only gives the day

_SURELY_AHEAD = 4  # days. A weekday further ahead was also yesterday or the day before.
_WORDING = 20  # the first words, by which copies are known

_UNREAD = re.compile(r"https?://\S+|www\.\S+|^RT\b|@\w+|&\w+;|[*\\]")
_JOINS_IN_TAG = re.compile(r"_|(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ\d])|(?<=[A-Z\d])(?=[A-Z][a-z]{3})")
# A full stop ends no sentence after a number or an abbreviation: "15. März", "St. Paul", "5 p.m. Friday".
_SENTENCE_END = re.compile(r"\s*\n\s*|[!?;|]+\s+|(?:(?<=\w{4})|(?<=[ ][a-z]{2})|(?<=[ ][a-z]{3})|(?<=\W))\.\s+")
_ROLES = (
    *("about", "where", "past", "future", "calls", "doubt", "called_off", "not_the_day"),
    *("other_events", "other_subjects", "other_senses", "causes", "weak"),
)


class Plan(NamedTuple):
    date: date
    kind: str  # a key of the language files' `gatherings`
    called_off: bool
    place_text: str  # the part of the text that may say where
    wording: int  # the same for copies of a text


class _Sign(NamedTuple):
    """A listed phrase in a text. Its `roles` are the lists that hold it."""

    start: int
    end: int
    roles: frozenset[str]
    kind: str | None


class _Phrases:
    """The phrases of one language."""

    def __init__(self, code: str) -> None:
        words = languages()[code].plans
        self._endings, self._stop_words = tuple(words.past_endings), stop_words(code)
        self._kinds = {phrase: kind for kind, entries in words.gatherings.items() for phrase in spellings(entries)}
        self._kinds |= {phrase.replace(" ", "").replace("'", ""): kind for phrase, kind in self._kinds.items()}
        self._roles = dict.fromkeys(self._kinds, frozenset[str]())
        for role in _ROLES:
            for phrase in spellings(getattr(words, role)):
                self._roles[phrase] = self._roles.get(phrase, frozenset()) | {role}
        self._beginnings = {part for phrase in self._roles for part in accumulate(phrase.split(), "{} {}".format)}

    def find(self, text: str, plain: str) -> Iterator[_Sign]:
        """The longest phrase at each word. One that lies within another is left out."""
        words, covered = list(WORD.finditer(plain)), 0
        for at, word in enumerate(words):
            phrase, last, found = word[0], at, None
            while phrase in self._beginnings:
                if phrase in self._roles:
                    found = _Sign(word.start(), words[last].end(), self._roles[phrase], self._kinds.get(phrase))
                if last + 1 == len(words) or plain[words[last].end() : words[last + 1].start()] not in (" ", "-", " #"):
                    break
                last += 1
                phrase += " " + words[last][0]
            if not found and len(phrase) > 4 and text[word.start() : word.end()].lower().endswith(self._endings):
                found = None if phrase in self._stop_words else _Sign(*word.span(), frozenset({"past"}), None)
            if found and found.end > covered:
                covered = found.end
                yield found


_phrases = cache(_Phrases)


@dataclass(frozen=True)
class _Text:
    """What one language finds in a text."""

    text: str
    today: date
    days: list[Day]
    clocks: list[int]
    signs: list[_Sign]
    breaks: list[int]  # where sentences begin, and the text's end

    def sentences(self, *parts: Day | _Sign) -> range:
        """The characters of the sentences from the first of these parts to the last."""
        start, end = min(part.start for part in parts), max(part.end for part in parts)
        return range(max(at for at in self.breaks if at <= start), min(at for at in self.breaks if at >= end))

    def having(self, role: str, span: range) -> list[_Sign]:
        return [sign for sign in self.signs if role in sign.roles and sign.start in span]

    def gatherings(self) -> Iterator[_Sign]:
        """The phrases that mean a gathering here."""
        whole = range(len(self.text))
        others = self.having("other_senses", whole)
        for sign in self.signs:
            if not sign.kind or any(_gap(sign, other) < 0 for other in others):
                continue
            near = range(sign.start - _REACH, sign.end + _REACH)
            if self.having("causes", near) or not ("weak" in sign.roles or self.having("other_subjects", near)):
                yield sign

    def day_of(self, gathering: _Sign) -> Day | None:
        """The nearest day in its sentence, or else in a line that gives little but the day, a time or a call."""
        own, days = self.sentences(gathering), []
        for day in self.days:
            line = self.sentences(day)
            is_detail = len(line) - (day.end - day.start) <= _SHORT_LINE or self._has_clock(line)
            if _gap(gathering, day) <= _REACH and (line == own or is_detail or self.having("calls", line)):
                days.append((line != own, _gap(gathering, day), day.start, day))
        return next((day for *_, day in sorted(days) if not self._is_of_something_else(day, gathering)), None)

    def _has_clock(self, span: range) -> bool:
        return any(at in span for at in self.clocks)

    def _is_of_something_else(self, day: Day, gathering: _Sign) -> bool:
        """As in "on strike until Friday" and "protest over Tuesday's vote"."""
        line = self.sentences(day)
        if any(0 <= day.start - sign.end <= 1 for sign in self.having("not_the_day", line)):
            return True
        nearer = any(_gap(day, sign) < _gap(day, gathering) for sign in self.having("other_events", line))
        return nearer and not (
            self.having("calls", self.sentences(day, gathering)) or (self._has_clock(line) and gathering.start in line)
        )

    def is_coming(self, gathering: _Sign, day: Day) -> bool:
        if day.date is None or day.date < self.today:
            return False
        span, ahead = self.sentences(gathering, day), (day.date - self.today).days
        called = bool(self.having("calls", range(span.start - _REACH, span.stop + _REACH)))
        future, past = self.having("future", span) + self.having("calls", span), self.having("past", span)
        if (
            any(
                0 <= gathering.start - sign.end <= _SHORT_LINE
                for sign in self.having("doubt", self.sentences(gathering))
            )
            and not called
        ):
            return False
        if ahead and not day.is_weekday_alone:
            return True
        if past:
            return bool(ahead) and min((_gap(gathering, sign) for sign in future), default=_READ) < min(
                _gap(gathering, sign) for sign in past
            )
        return bool(future or called or self._has_clock(span)) or 0 < ahead <= (
            6 if "this" in day.parts else _SURELY_AHEAD
        )

    def place_text(self, gathering: _Sign, day: Day) -> str:
        """The text around them without its days, and without what the gathering is about: "against war with Iran"."""
        characters = list(self.text)
        stops = [sign.start for sign in self.signs if sign.kind or "where" in sign.roles]
        stops += [
            *self.breaks,
            *(each.start for each in self.days),
            *(m.start() for m in re.finditer("[,:(]", self.text)),
        ]
        subjects = [
            (sign.end, min(at for at in stops if at >= sign.end))
            for sign in self.having("about", range(len(self.text)))
        ]
        for start, end in [*subjects, *((each.start, each.end) for each in self.days)]:
            characters[start:end] = ";".center(end - start)[: end - start]
        span = self.sentences(gathering, day)
        return "".join(characters[max(span.start - _REACH, 0) : span.stop + _REACH])


def _gap(one: Day | _Sign, other: Day | _Sign) -> int:
    """The characters between them; negative if they overlap."""
    return max(one.start - other.end, other.start - one.end)


def _read_as(code: str, text: str, plain: str, today: date) -> _Text:
    days, clocks = days_in(code).find(text, plain, today)
    for day in days:
        plain = plain[: day.start] + "¤" * (day.end - day.start) + plain[day.end :]
    signs = list(_phrases(code).find(text, plain)) if days else []
    ends = (end.end() for end in _SENTENCE_END.finditer(text) if plain[end.start() : end.end() + 1].count("¤") < 2)
    return _Text(text, today, days, clocks, signs, [0, *ends, len(text)])


def read_plan(text: str, today: date) -> Plan | None:
    """The first gathering after today that a text announces or calls off, or else one that is still to come today."""
    text = _UNREAD.sub("", unicodedata.normalize("NFC", text[:_READ]))
    text = re.sub(r"[^\S\n]+", " ", re.sub(r"#\w+", lambda tag: _JOINS_IN_TAG.sub(" ", tag[0]), text))
    plain = folded(text)
    for code in likeliest_languages(plain):
        found = _read_as(code, text, plain, today)
        dated = ((gathering, found.day_of(gathering)) for gathering in found.gatherings())
        if coming := [(gathering, day) for gathering, day in dated if day and found.is_coming(gathering, day)]:
            gathering, day = min(coming, key=lambda pair: pair[1].date == today)
            assert day.date and gathering.kind
            called_off = bool(found.having("called_off", found.sentences(gathering, day)))
            wording = int(fingerprint(WORD.findall(plain)[:_WORDING])[:15], 16)
            return Plan(day.date, gathering.kind, called_off, found.place_text(gathering, day), wording)
    return None
