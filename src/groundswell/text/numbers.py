"""Hides the numbers by which a person can be reached or found, and leaves counts, dates, times and magnitudes."""

import re
from functools import cache

from groundswell.text.languages import languages

_START = r"(?<![0-9A-Za-z$€£])(?<![0-9][.,:/-])"  # not within a longer number, and not a price
_END = r"(?![0-9]|[.,:][0-9])"
_GAP = r"(?:\ ?[.‐-―-]\ ?|\ )"

_DEGREES = r"\d{1,3}\ ?[°º]\ ?\d{1,2}(?:\.\d+)?\ ?['′’](?:\ ?\d{1,2}(?:[.,]\d+)?\ ?(?:[\"″”]|''))?"
_DECIMAL = r"[-−+]?\d{1,3}[.,]\d{3,}"
_COORDINATES = re.compile(
    rf"""{_START}(?:
        [NS]?\ ?{_DEGREES}\ ?[NS]?[,;/ ]*[-EWO]?\ ?{_DEGREES}(?:\ ?[EWO]\b)?
      | \d\d?\.\d+\ ?[°º]?\ ?[NS][,;/ ]*-?\d{{1,3}}\.\d+\ ?[°º]?\ ?[EWO]\b
      | [NS]\ ?\d\d?\.\d+[°º]?[,;/ ]+[EWO]\ ?\d{{1,3}}\.\d+[°º]?
      | [-−+]?\d\d?(?:\.\d{{3,}}[°º]?[,;/ ]+[-−+]?\d{{1,3}}\.\d{{3,}}|,\d{{4,}}[,;/ ]+-?\d{{1,3}},\d{{4,}})[°º]?{_END}
      | (?i:lat|lon|lng)[a-z]*[:=. ]+{_DECIMAL}
    )|///\w+\.\w+\.\w+""",
    re.VERBOSE,
)

_PHONE = re.compile(
    rf"""(?:{_START}|(?=\+))(?:
        \+\ ?[1-9](?:[ ().‐-―-]{{0,2}}\d){{7,14}}                    # +44 20 7946 0958
      | (?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|\d{{3}}(?:{_GAP}|/)?)\d{{3}}{_GAP}?\d{{4}}  # (202) 555-0143
      | \(\d{{2,5}}\)\ ?\d{{3,5}}{_GAP}?\d{{3,4}}                    # (11) 91234-5678
      | (?!\d\d[.-]\d\d[.-](?:\d\d){{1,2}}\ |0\d[03]0[ -]\d\d[03]0)  # neither a date nor hours
        0\d(?:[ -]?\d|(?<=\d\d)\.\d(?=\d)|(?<=\d{{3}})/\d){{7,13}}   # 020 7946 0958, 06.12.34.56.78
      | \d{{2,3}}[ -](?!(?:19|20)\d\d[ -](?:19|20))\d{{4,5}}[ -]\d{{4}}  # 55 1234 5678
      | (?!\d+000)(?:[6-9]\d{{4}}[ -]\d{{4,5}}|[6-9]\d\d[ -]\d{{3}}[ -](?!000)\d{{3}})  # 98765 43210, 612 345 678
      | [6-9]\d\d(?:\ \d\d){{3}}                                     # 612 34 56 78
      | (?:1-)?(?!\d\d0-[1-9]\d[05]0)[2-9]\d\d-\d{{4}}               # 555-0143, but not 500-1000
      | \d{{9,15}}(?<!00000)
    ){_END}""",
    re.VERBOSE,
)

_HOUSE = rf"{_START}(?P<number>\d{{1,6}}(?:[A-Da-d]|[-/]\d{{1,4}})?)"
_WORD = r"(?:[^\W\d][\w'’-]*\.?|\d+(?i:st|nd|rd|th)|(?<=\b[NSEW] )\d+)"
_HOUSE_IN_CHINESE = re.compile(r"(?<=[路街巷道弄])\d+(?=[号號])")


def mask_numbers(text: str) -> str:
    """The text without coordinates, phone numbers and house numbers. Its spaces must be single."""
    if not re.search(r"\d|///", text):
        return text
    text = _PHONE.sub("[phone]", _COORDINATES.sub("[coordinates]", text))
    after_cue, number_first, number_last = _patterns()
    text = after_cue.sub(r"\1[phone]", text)
    text = number_last.sub(_mask_last, number_first.sub(_mask_first, text))
    return _HOUSE_IN_CHINESE.sub("[number]", text)


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(word for language in languages().values() for word in getattr(language.masking, name))


@cache
def _stop_words(street: str | None = None) -> frozenset[str]:
    """Those of the languages that have this word for a street, or of all. "Van" may be part of an English name."""
    return frozenset(
        word
        for language in languages().values()
        for masking in [language.masking]
        if not street or street in masking.after_street + masking.after_capitalised_street + masking.before_street
        for word in language.stop_words
    )


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """A phone number after a word such as "call", a house number before its street, and one after it."""

    def any_of(name: str) -> str:
        return "(?i:" + "|".join(map(re.escape, sorted(_words(name)))) + ")"

    closes, opens = f"{any_of('after_street')}|{any_of('after_capitalised_street')}", any_of("before_street")
    return (
        re.compile(rf"(\b{any_of('before_phone')}(?: \w{{1,3}}){{0,2}}[:.# ]*)(?!\d{{4}}-\d\d-)\d(?:[ -]?\d){{6,14}}"),
        re.compile(
            rf"{_HOUSE}(?=,? {any_of('after_house_number')} | (?P<name>(?:{_WORD} ){{1,4}}?)(?P<kind>{closes})\b)"
        ),
        re.compile(
            rf"\b(?:(?P<kind>{opens})\.? (?P<name>(?:{_WORD} ){{0,3}}?{_WORD}|\d+(?: de \w+|\w?(?= ?#)))"
            rf"|\w*{any_of('street_endings')}\.?),? (?i:n[oº°]?\.? ?|# ?)?{_HOUSE}(?!\w){_END}(?= ?(?P<next>\w*))"
        ),
    )


def _mask_first(found: re.Match[str]) -> str:
    """Masks 12 in "12 Elm Street", but not in "12 cars on Elm Street", "a 12 minute drive" or "Route 12 East Road"."""
    number, before = found["number"], found.string[: found.start()].lower().replace("-", " ").split()[-1:]
    if _words("before_other_number").intersection(before):
        return number
    if not found["name"]:
        return "[number]"
    name = found["name"].split()
    if name[0].lower().rstrip(".") in _words("units") or any(word.endswith(".") and len(word) > 4 for word in name):
        return number
    if any(len(word) > 2 and word in _stop_words(found["kind"].lower()) and word.islower() for word in name):
        return number
    if name != ["A"] and _words("not_in_street").intersection(word.lower() for word in name):
        return number
    in_lower_case = [word[0].islower() for word in name]
    if not any(in_lower_case):
        return "[number]"
    is_name = name[-1].islower() and len(name) <= 3  # all in lower case, as some people write
    return "[number]" if is_name and found["kind"].lower() in _words("after_street") else number


def _mask_last(found: re.Match[str]) -> str:
    """Masks 12 in "Calle Mayor 12", but not in "Calle Mayor, 12 heridos" or "la calle desde las 12"."""
    name, following = (found["name"] or "").split(), found["next"]
    counts_something = following.lower() in _words("units") or (following.islower() and following not in _stop_words())
    is_name = not name or (
        name[-1].lower() not in _stop_words(found["kind"].lower()) and (len(name) <= 2 or not name[-1].islower())
    )
    if counts_something or not is_name or found["kind"] == "via":  # in lower case, that is mostly English
        return found[0]
    return found.string[found.start() : found.start("number")] + "[number]"
