"""Whether one text announces a gathering, and for which day."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from groundswell.core.files import fingerprint
from groundswell.text.languages import languages
from groundswell.text.plans.days import Day, days_in
from groundswell.text.plans.words import WORD, folded, likeliest_languages, spellings, stop_words

# In characters, by judgement.
_READ = 1000  # of a post
_REACH = 250  # from a gathering to its day
_SHORT_LINE = 30  # beside the day, in a line that only gives the day
_SHORT_WORD = 5  # with its spaces, as between "until" and "15th"

_SOON = 3  # days. So far ahead, a weekday is seldom last week's.
_WORDING = 20  # the first words, by which copies are known

_UNREAD = re.compile(r"https?://\S+|www\.\S+|^RT\b|@\w+|&\w+;|[*\\]")
_JOINS_IN_TAG = re.compile(r"_|(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ\d])|(?<=[A-Z]{2})(?=\d)|(?<=[A-Z\d])(?=[A-Z][a-z]{3})")
# A full stop ends no sentence after a number or an abbreviation: "15. März", "St. Paul", "5 p.m. Friday".
_SENTENCE_END = re.compile(
    r"[\n!?;|.](?:(?<=\n)\s*|(?:(?<!\.)|(?<=\w{4}.)|(?<= [a-z]{2}.)|(?<= [a-z]{3}.)|(?<=\W.))\s+)"
)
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
        """The longest phrase at each word. One that lies within another is left out, but for a gathering."""
        words, covered, named = list(WORD.finditer(plain)), 0, 0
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
            if found and (found.end > covered or (found.kind and found.end > named)):
                covered, named = max(covered, found.end), found.end if found.kind else named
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
        """The nearest day in its sentence, or else in one that gives details.

        A tag such as #12F comes last, and beside a sign of the future a day that is not ahead comes after one that is.
        """
        own, days = self.sentences(gathering), []
        looks_ahead = bool(self.having("future", own)) and not self.having("past", own)
        for day in self.days:
            line = self.sentences(day)
            if _gap(gathering, day) <= _REACH and (line == own or self._gives_details(line, day.end - day.start)):
                is_tag, is_over = day.parts.keys() == {"initial"}, looks_ahead and (day.date or date.min) <= self.today
                days.append((is_tag, line != own, is_over, _gap(gathering, day), day.start, day))
        return next((day for *_, day in sorted(days) if not self._is_of_something_else(day, gathering)), None)

    def _has_clock(self, span: range) -> bool:
        return any(at in span for at in self.clocks)

    def _gives_details(self, line: range, day_length: int = 0) -> bool:
        """Whether a sentence is short, or has a time of day or a call, as the lines of a flyer do."""
        return len(line) - day_length <= _SHORT_LINE or self._has_clock(line) or bool(self.having("calls", line))

    def _is_of_something_else(self, day: Day, gathering: _Sign) -> bool:
        """As in "on strike until Friday" and "protest over Tuesday's vote"."""
        line = self.sentences(day)
        if any(0 <= day.start - sign.end <= _SHORT_WORD for sign in self.having("not_the_day", line)):
            return True
        if self.having("calls", self.sentences(day, gathering)) or (self._has_clock(line) and gathering.start in line):
            return False
        return any(_gap(day, sign) < _gap(day, gathering) for sign in self.having("other_events", line))

    def is_coming(self, gathering: _Sign, day: Day) -> bool:
        """A day that may be past, or today, is judged by the signs around it. Where they differ, the nearer wins."""
        if day.date is None or day.date < self.today:
            return False
        span, ahead = self.sentences(gathering, day), (day.date - self.today).days
        is_called = bool(self.having("calls", range(span.start - _REACH, span.stop + _REACH)))
        before = range(max(self.sentences(gathering).start, gathering.start - _SHORT_LINE), gathering.start)
        if self.having("doubt", before) and not is_called:
            return False
        is_expected = is_called or self._has_clock(span) or bool(self.having("future", span))
        if ahead and not day.may_be_past:  # but not "tomorrow I tell you how it went at the march"
            looks_back = "relative" in day.parts and self.having("past", range(day.end, gathering.start))
            return is_expected or not looks_back
        if 0 < ahead <= _SOON and "this" in day.parts:
            return True
        if 0 < ahead <= _SOON or (ahead and "this" in day.parts):
            subject = self.having("about", range(max(gathering.end, day.end), span.stop))
            span = range(span.start, subject[0].start) if subject else span  # "vigil Friday for a man who was shot"
        future, past = (
            min((_gap(gathering, sign) for role in roles for sign in self.having(role, span)), default=_READ)
            for roles in (("future", "calls"), ("past",))
        )
        if past < _READ:
            return ahead > 0 and future < past
        is_yesterday = ahead == 6 and day.parts.keys() <= {"weekday", "short"}
        return is_expected or (ahead > 0 and not is_yesterday)

    def is_called_off(self, gathering: _Sign, day: Day) -> bool:
        """Not where that is its subject: "against the cancellation"."""
        span = self.sentences(gathering, day)
        subjects = [sign.end for sign in self.having("about", span)]
        signs = self.having("called_off", span)
        return any(not any(0 <= sign.start - at <= _SHORT_WORD for at in subjects) for sign in signs)

    def place_text(self, gathering: _Sign, day: Day) -> str:
        """Their sentences and those with details, without days and without the subject: "against war with Iran"."""
        stops = [sign.start for sign in self.signs if sign.kind or "where" in sign.roles]
        stops += [
            *self.breaks,
            *(each.start for each in self.days),
            *(at.start() for at in re.finditer("[,:(#]", self.text)),
        ]
        about = self.having("about", range(len(self.text)))
        subjects = [(sign.end, min(at for at in stops if at >= sign.end)) for sign in about]
        text = self.text
        for start, end in [*subjects, *((each.start, each.end) for each in self.days)]:
            text = text[:start] + "," * (end - start) + text[end:]
        own = [self.sentences(gathering), self.sentences(day)]
        lines = (range(*ends) for ends in pairwise(self.breaks))
        details = [line for line in lines if abs(line.start - day.start) <= _REACH and self._gives_details(line)]
        return "\n".join(text[line.start : line.stop] for line in dict.fromkeys([*own, *details]))


def _gap(one: Day | _Sign, other: Day | _Sign) -> int:
    """The characters between them; negative if they overlap."""
    return max(one.start - other.end, other.start - one.end)


def _as_words(hashtag: re.Match[str]) -> str:
    return _JOINS_IN_TAG.sub(" ", hashtag[0].title() if hashtag[0].islower() else hashtag[0])


def _read_as(code: str, text: str, plain: str, today: date) -> _Text | None:
    days, clocks = days_in(code).find(text, plain, today)
    if not any(day.date and day.date >= today for day in days):
        return None
    for day in days:
        plain = plain[: day.start] + "¤" * (day.end - day.start) + plain[day.end :]
    signs = list(_phrases(code).find(text, plain))
    ends = (end.end() for end in _SENTENCE_END.finditer(text) if plain[end.start() : end.end() + 1].count("¤") < 2)
    return _Text(text, today, days, clocks, signs, [0, *ends, len(text)])


def read_plan(text: str, today: date) -> Plan | None:
    """The first gathering after today that a text announces or calls off, or else one that is still to come today."""
    text = _UNREAD.sub("", unicodedata.normalize("NFC", text[:_READ]))
    text = re.sub(r"[^\S\n]{2,}|[^\S\n ]", " ", re.sub(r"#\w+", _as_words, text))
    plain = folded(text)
    for code in likeliest_languages(plain):
        if not (found := _read_as(code, text, plain, today)):
            continue
        dated = ((gathering, found.day_of(gathering)) for gathering in found.gatherings())
        if coming := [(gathering, day) for gathering, day in dated if day and found.is_coming(gathering, day)]:
            gathering, day = min(coming, key=lambda pair: pair[1].date == today)
            assert day.date and gathering.kind
            called_off = found.is_called_off(gathering, day)
            wording = int(fingerprint(WORD.findall(plain)[:_WORDING])[:15], 16)
            return Plan(day.date, gathering.kind, called_off, found.place_text(gathering, day), wording)
    return None
