"""The loop over texts: it tells each one's language, finds the entries in it and weighs them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.core.kinds import HAZARDS, SUBKINDS
from groundswell.text.kernels import AFTER_COMMA, HAS_APOSTROPHE, HAS_BREAKS, OPENS_SENTENCE, STOP_WORD
from groundswell.text.kinds.words import (
    ANY_LANGUAGE,
    FIRST,
    IN_TAG,
    KNOWN_IN,
    LONG,
    NO_END,
    NO_START,
    OPENS_HAZARD,
    OPENS_SEARCH,
    SHORT,
    STOP_IN,
    STOP_WITH_APOSTROPHE_IN,
    TRAITS,
    UNSPACED,
    Found,
)

Array = NDArray[Any]

LISTS = ("figurative", "sure", "likely", "weak", "harm", "witness", "unreal")  # of two equal matches, the first wins
FIGURATIVE, SURE, LIKELY, WEAK, HARM, WITNESS, UNREAL = range(len(LISTS))
_NOT_IN_TAG = np.array([0, 0, NO_END, NO_START | NO_END, 0, NO_START | NO_END, NO_END])  # traits that bar a lone word
MAX_PARTS, _MAX_MATCHES = 512, 128  # a text is judged by its beginning

# Evidence of a language, in tenths of a stop word.
_STOP_WORD_VOTE, _KNOWN_WORD_VOTE, _ENGLISH_PRIOR = 10, 5, 6
_AS_LIKELY = 1  # a language that is at most this far behind the best may be the text's too
_MIN_MIXED = 20  # and so may one with this much in words that the best lacks, if that is a quarter of the best's

# Evidence of a hazard, in log-odds. All were set by judgement, and not fitted to labels.
_ALONE = np.array([0, 1.45, 0.35, -1.4, -1.2])  # of one entry, by its list
_SAME_KIND = np.array([0, 1.8, 1.6, 1.45])  # what another entry of the kind adds, by its list
_REPEAT, _OTHER_KIND, _HARM, _WITNESS, _WITNESS_OF_WEAK, _UNREAL = 0.3, 0.4, 1.6, 1.5, 0.5, -1.7
_FURTHER = 0.4  # each further sign of one sort counts for this share of the one before
_NEAR = 12  # words within which a sign counts in full. Beyond them it falls with the distance.
_EARLY, _PER_DEPTH = 30, 0.9  # an entry after so many words loses this much for each factor of e
_SHORT, _PER_LENGTH = 40, 0.5  # the same for the length of the text
_CHARACTER = 0.5  # a Chinese or Japanese character, in words
_MOST_WITHOUT_KIND = 0.45

_KIND = np.array([HAZARDS.index(subkind.kind) for subkind in SUBKINDS.values()])
# A tornado is a storm, so it outweighs one. A tsunami is no earthquake, and a landslide no flood.
_PREFERENCE = np.array(
    [1.0 if name == kind or kind in ("earthquake", "flood") else 3.0 for name, (kind, _) in SUBKINDS.items()]
)
# Where a text reports several kinds, a usual cause outweighs its effects, as a storm does an outage.
# An epidemic lasts, and is named as the background of protests and outages, so it yields to them all.
_CAUSES = {"earthquake": 6.0, "flood": 5.0, "storm": 5.0, "explosion": 4.0, "fire": 3.5, "disease": 0.0}
_AS_CAUSE = np.array([_CAUSES.get(kind, 3.0) for kind in HAZARDS])
_VOTE = np.array([0, 1.0, 0.7, 0.1])  # for a subkind, by list

_BIT_OF = np.zeros(67, np.int64)  # the position of a lone bit, by its remainder
_BIT_OF[2 ** np.arange(63) % 67] = np.arange(63)

_ENTRY, _AT, _COVER, _RANK = range(4)  # columns of the matches. The cover has a bit for each part, modulo 64.


class Entries(NamedTuple):
    """An entry is a sequence of slots, each with the word patterns that may fill it. It is sought from one of them."""

    english: int  # the number of that language
    first_search: Array  # per pattern: its first item in `searches`
    searches: Array  # slots
    first_choice: Array  # per slot: its first item in `choices`
    choices: Array  # patterns
    size: Array  # per pattern: its bytes
    gap: Array  # per slot: how many other parts may come before it
    entry: Array  # per slot
    first_slot: Array  # per entry, as are the rest
    language: Array
    in_any_language: Array  # 1 if it counts in a text of any language, and 2 if it does so even after a prefix
    role: Array  # a position in LISTS
    subkind: Array  # or -1


def whole_entries(found: Found, flags: Array, entries: Entries) -> list[int]:
    """The entries that take in every part of one text, whatever its language."""
    terms = found.terms.copy()
    terms[flags & HAS_BREAKS > 0] = found.ways
    parts = [part for term in terms for part in range(*found.first_part[term : term + 2])]
    fitting = [set(found.patterns[slice(*found.parts[part : part + 2, FIRST]), 0].tolist()) for part in parts]
    slots = [
        slot
        for pattern in set().union(*fitting)
        for slot in entries.searches[slice(*entries.first_search[pattern : pattern + 2])]
    ]

    def is_whole(entry: int) -> bool:
        own = range(*entries.first_slot[entry : entry + 2])
        choices = (entries.choices[slice(*entries.first_choice[slot : slot + 2])] for slot in own)
        return len(own) == len(parts) and not any(map(set.isdisjoint, fitting, choices))

    return list(filter(is_whole, set(entries.entry[slots].tolist())))


@kernel(forceinline=True)
def _languages(parts: Array, text: Array, stop_in: Array, english: int, votes: Array) -> tuple[int, int]:
    """The likeliest language of a text, and a bit for each that it may be in."""
    own, others, others_alone = _ENGLISH_PRIOR, 0, 0
    for at in range(len(text)):  # a bound that settles most English texts
        stop, known, foreign = stop_in[at], parts[text[at], KNOWN_IN], ~(1 << english)
        vote = max(_STOP_WORD_VOTE * (stop >> english & 1), _KNOWN_WORD_VOTE * (known >> english & 1))
        other = max(_STOP_WORD_VOTE * (stop & foreign != 0), _KNOWN_WORD_VOTE * (known & foreign != 0))
        own, others, others_alone = own + vote, others + other, others_alone + other * (vote == 0)
    if others < own - _AS_LIKELY and others_alone < max(_MIN_MIXED, own // 4):
        return english, 1 << english
    best, possible, leader, most = english, 0, 0, 0
    for mixed in range(2):  # the second round is among the words that the best language lacks
        for language in range(len(votes)):
            votes[language] = _ENGLISH_PRIOR * (language == english and not mixed)
        for at in range(len(text)):
            bits, language = parts[text[at], KNOWN_IN] | stop_in[at], 0
            if bits & leader:
                continue
            while bits:
                language = _BIT_OF[(bits & -bits) % 67]
                votes[language] += _STOP_WORD_VOTE if stop_in[at] >> language & 1 else _KNOWN_WORD_VOTE
                bits &= bits - 1
        if not mixed:
            for language in range(len(votes)):
                if votes[language] > votes[best]:
                    best = language
            leader, most = 1 << best, votes[best]
        enough = max(_MIN_MIXED, most // 4) if mixed else most - _AS_LIKELY
        for language in range(len(votes)):
            possible |= (votes[language] >= enough) << language
    return best, possible


@kernel(forceinline=True)
def _filling(found: Found, entries: Entries, part: int, slot: int, language: int) -> int:
    """The size of the longest pattern by which a part fills a slot, or 0."""
    size = 0
    for at in range(found.parts[part, FIRST], found.parts[part + 1, FIRST]):
        if found.patterns[at, 1] >> language & 1:
            for choice in range(entries.first_choice[slot], entries.first_choice[slot + 1]):
                if entries.choices[choice] == found.patterns[at, 0]:
                    size = max(size, entries.size[found.patterns[at, 0]])
    return size


@kernel(forceinline=True)
def _extend(found: Found, entries: Entries, text: Array, flags: Array, start: int, anchor: int) -> tuple[int, int]:
    """Fill the slots on both sides of one that is filled. Returns the cover, or 0, and the other patterns' size.

    A phrase stays within a sentence, and only a gap may hold a comma. Each gap is as short as it can be.
    """
    entry = entries.entry[anchor]
    cover, size = 1 << (start & 63), 0
    for step in range(-1, 2, 2):
        at, slot = start + step, anchor + step
        gap_at, gap_slot, gap_cover, gap_size, spare = at, -1, cover, size, 0
        while entries.first_slot[entry] <= slot < entries.first_slot[entry + 1]:
            gap = entries.gap[slot + (step < 0)]
            if gap and slot != gap_slot:
                gap_at, gap_slot, gap_cover, gap_size, spare = at, slot, cover, size, gap
            if not 0 <= at < len(text) or flags[at + (step < 0)] & OPENS_SENTENCE:
                return 0, 0
            filled = _filling(found, entries, text[at], slot, entries.language[entry])
            if filled and (gap or not flags[at + (step < 0)] & AFTER_COMMA):
                cover, size, at, slot = cover | 1 << (at & 63), size + filled, at + step, slot + step
            elif spare:
                gap_at, spare = gap_at + step, spare - 1
                at, slot, cover, size = gap_at, gap_slot, gap_cover, gap_size
            else:
                return 0, 0
    return cover, size


@kernel(forceinline=True)
def _search(
    found: Found, entries: Entries, text: Array, flags: Array, best: int, possible: int, whole: int, matches: Array
) -> int:
    """Write the matches of entries in a text, and return their number.

    Unless `whole`, stop at the first of a hazard or of harm, and pass over the others.
    """
    count, wanted = 0, OPENS_SEARCH if whole else OPENS_HAZARD
    for at in range(len(text)):
        traits = found.parts[text[at], TRAITS]
        if not traits & wanted:
            continue
        for item in range(found.parts[text[at], FIRST], found.parts[text[at] + 1, FIRST]):
            pattern, after_prefix = found.patterns[item, 0], found.patterns[item, 1]
            for search in range(entries.first_search[pattern], entries.first_search[pattern + 1]):
                slot = entries.searches[search]
                entry = entries.entry[slot]
                language, role = entries.language[entry], entries.role[entry]
                if not (whole or SURE <= role <= HARM):
                    continue
                slots = entries.first_slot[entry + 1] - entries.first_slot[entry]
                anywhere = entries.in_any_language[entry] > (after_prefix != ANY_LANGUAGE)
                anywhere |= slots > 1 and traits & IN_TAG > 0  # a hashtag has no stop words to show its language
                if not after_prefix >> language & 1 or not (anywhere or possible >> language & 1):
                    continue
                barred = _NOT_IN_TAG[role]
                if role == LIKELY and language != entries.english:  # #salud has no alud, but #fuertetemblor a temblor
                    barred = 0 if traits & LONG else NO_START | NO_END
                if slots == 1 and traits & (barred | SHORT):
                    continue
                cover, size = _extend(found, entries, text, flags, at, slot)
                if cover and count < len(matches):
                    size += entries.size[pattern]
                    matches[count, _ENTRY], matches[count, _AT], matches[count, _COVER] = entry, at, cover
                    matches[count, _RANK] = ((slots * 1024 + size) * 2 + (language == best)) * 8 + 7 - role
                    count += 1
                    if not whole:
                        return count
    return count


@kernel(forceinline=True)
def _drop_overlaps(entries: Entries, matches: Array, kept: Array) -> int:
    """Copy to `kept` the matches that no better one overlaps.

    A word of context never ousts a hazard's, and a weak entry ousts a stronger one only if it holds all of it.
    """
    count = 0
    for one in range(len(matches)):
        role, beaten = entries.role[matches[one, _ENTRY]], False
        for other in range(len(matches)):
            if matches[one, _COVER] & matches[other, _COVER] and abs(matches[one, _AT] - matches[other, _AT]) < 32:
                rival, lead = entries.role[matches[other, _ENTRY]], matches[other, _RANK] - matches[one, _RANK]
                competes = rival == role or (rival <= WEAK and role != WITNESS)
                if rival == WEAK and SURE <= role < WEAK and matches[one, _COVER] & ~matches[other, _COVER]:
                    competes = False
                beaten |= competes and (lead > 0 or (lead == 0 and other < one))
        if not beaten and role != FIGURATIVE:
            kept[count, _ENTRY], kept[count, _AT] = matches[one, _ENTRY], matches[one, _AT]
            count += 1
    return count


@kernel(forceinline=True)
def _weigh(entries: Entries, matches: Array, words: Array, sums: Array) -> tuple[int, float]:
    """The subkind and the probability. `words` counts the words up to each part of the text.

    Each entry of a kind is weighed with the signs around it, and the strongest gives the kind.
    """
    kind, best, best_claim, best_harm = -1, -np.inf, -np.inf, -np.inf
    length = _PER_LENGTH * np.log(max(1.0, words[-1] / _SHORT))
    for one in range(len(matches)):
        entry, place = matches[one, _ENTRY], words[matches[one, _AT]]
        role = entries.role[entry]
        if role > HARM:
            continue
        own = _KIND[entries.subkind[entry]] if role < HARM else -1
        for at in range(8):  # the greatest and the total of four sorts of sign
            sums[at] = 0
        for other in range(len(matches)):
            second = matches[other, _ENTRY]
            sign = entries.role[second]
            weight = _NEAR / max(_NEAR, abs(words[matches[other, _AT]] - place))
            for earlier in range(other):
                if matches[earlier, _ENTRY] == second and earlier != one:
                    weight *= _REPEAT
            if other == one or (sign < role and sign <= WEAK and _KIND[entries.subkind[second]] == own):
                continue
            if sign == UNREAL:
                sort, weight = 3, max(weight, 0.5) * -_UNREAL
            elif sign == WITNESS:
                sort, weight = 2, weight * (_WITNESS if role < WEAK else _WITNESS_OF_WEAK)
            elif second == entry:
                sort, weight = 0, weight * _REPEAT
            elif sign == HARM:
                sort, weight = 1, weight * (_HARM if role < HARM else _HARM / 2)
            elif _KIND[entries.subkind[second]] == own:
                sort, weight = 0, weight * _SAME_KIND[sign] * (1 if sign < WEAK or role == WEAK else 0.5)
            else:
                sort, weight = 1, weight * _OTHER_KIND * (sign < WEAK)
            sums[2 * sort], sums[2 * sort + 1] = max(sums[2 * sort], weight), sums[2 * sort + 1] + weight
        odds = _ALONE[role] - length - _PER_DEPTH * np.log(max(1.0, place / _EARLY))
        for sort in range(4):
            greatest, total = sums[2 * sort], sums[2 * sort + 1]
            odds += (greatest + _FURTHER * min(total - greatest, 2 * greatest)) * (-1 if sort == 3 else 1)
        if own < 0:
            best_harm = max(best_harm, odds)
            continue
        best, claim = max(best, odds), odds + _AS_CAUSE[own] * (odds > 0 and role < WEAK)
        if claim > best_claim + 1e-9:
            kind, best_claim = own, claim
    probability = max(1 / (1 + np.exp(-best)), min(1 / (1 + np.exp(-best_harm)), _MOST_WITHOUT_KIND))
    subkind = -1
    for named in range(len(sums)):
        sums[named] = 0
    for one in range(len(matches)):
        entry = matches[one, _ENTRY]
        named = entries.subkind[entry]
        if named >= 0 and _KIND[named] == kind:
            sums[named] += _VOTE[entries.role[entry]] * _PREFERENCE[named] * (_REPEAT if sums[named] else 1)
            if subkind < 0 or sums[named] > sums[subkind]:
                subkind = named
    return subkind, probability


def read_texts(offsets: Array, found: Found, entries: Entries, *results: Array) -> None:
    """Write each text's subkind, probability and languages, and add STOP_WORD to its tokens' flags."""
    per_part = (np.empty(MAX_PARTS, np.uint32), *np.empty((2, MAX_PARTS), np.int64), np.empty(MAX_PARTS))
    totals = np.empty(len(_KIND)), np.empty(entries.language[-1] + 1, np.int64)
    _read_texts(offsets, found, entries, results, (*per_part, *np.empty((2, _MAX_MATCHES, 4), np.int64), *totals))


@kernel
def _read_texts(offsets: Array, found: Found, entries: Entries, results: tuple, scratch: tuple) -> None:
    (terms, ways, first_part, parts, _), (subkinds, probabilities, languages, flags) = found, results
    text, marks, stop_in, words, matches, kept, sums, votes = scratch
    way = 0
    for row in range(len(offsets) - 1):
        size, length = 0, 0.0
        for at in range(offsets[row], offsets[row + 1]):
            term, mark = np.uint32(terms[np.uint64(at)]), flags[np.uint64(at)] + 0
            if mark & HAS_BREAKS:
                term, way = np.uint32(ways[way]), way + 1
            for part in range(np.uint32(first_part[term]), np.uint32(first_part[term + 1])):
                if size < MAX_PARTS:
                    length += _CHARACTER if parts[part, TRAITS] & UNSPACED else 1.0
                    text[size], marks[size], words[size] = part, mark, length
                    stop_in[size] = parts[part, STOP_WITH_APOSTROPHE_IN if mark & HAS_APOSTROPHE else STOP_IN]
                    size, mark = size + 1, 0
        best, languages[row] = _languages(parts, text[:size], stop_in, entries.english, votes)
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            term, column = np.uint32(terms[at]), STOP_WITH_APOSTROPHE_IN if flags[at] & HAS_APOSTROPHE else STOP_IN
            first = np.uint32(first_part[term])
            flags[at] |= STOP_WORD * ((first < first_part[term + 1]) & (parts[first, column] & languages[row] != 0))
        count = 1
        for whole in range(2):  # most texts have no word of a hazard, and then the many words of context do not matter
            if count:
                count = _search(found, entries, text[:size], marks, best, languages[row], whole, matches)
        subkinds[row], probabilities[row] = -1, 0
        if count:
            count = _drop_overlaps(entries, matches[:count], kept)
            subkinds[row], probabilities[row] = _weigh(entries, kept[:count], words[:size], sums)
