"""The loops that find names. gazetteer.py describes their tables. A mention is a run of words that spells a name."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.places.lookup import KEY_FACTOR
from groundswell.text import AFTER_COMMA, AFTER_PUNCTUATION, ALL_CAPS, CAPITAL
from groundswell.text.kernels import hash_term, row_of

Array = NDArray[Any]

IN_HASHTAG = 128  # a flag of a word, beside those of the tokeniser

# The roles of a word or an entry, as bits.
IS_NAME = 1
COMMON_NAME = 2  # too common a word to be a name, except in an address or after a cue: "Hope, AR", "near Hope"
BEGINS_NAME = 4
MAY_BE_ABBREVIATION = 8  # so a name goes on past its full stop: "St. Louis"
MAY_BE_CUE = 16  # in some language, a place follows it
HAS_BASE = 32  # without an affix, it is a known word
IS_OTHER = 64  # a phrase that holds no place: "Paris Hilton"

FILTER_BITS = 23  # the leading bits of a key that index the filter, which then takes 1 MB
_ADDRESS = AFTER_COMMA | ALL_CAPS
_ZERO, _NINE = b"09"
UNSPACED = (0xE3, 0xE9)  # the range of the first bytes of Chinese and Japanese characters, which have three

# Set by judgement.
_LANGUAGE_WORDS = 24  # the first words of a text that decide its language
_LONGEST_WORD = 24  # bytes, in a hashtag
# Of a word of so many letters, in a hashtag: short ones must be common.
_MOST_COST = (0.0, 0.0, 3.5, 4.7, 5.7, 6.2, 7.0)
_SHORTEST_BASE, _SHORTEST_WIDE_BASE = 3, 6  # bytes, in Latin script and in others


@kernel
def hash_spellings(data: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for at in range(len(starts)):
        hashes[at] = hash_term(data[starts[at] :], ends[at] - starts[at])


@kernel
def _word_cost(word: Array, keys: Array, slots: Array, costs: Array) -> float:
    """By how many powers of ten a word makes a hashtag rarer. It is infinite if the word is not known."""
    row, letters = row_of(keys, slots, hash_term(word, len(word))), len(word) if word[0] < 0x80 else len(word) // 2
    if row < 0 or costs[row] > _MOST_COST[min(letters, len(_MOST_COST) - 1)]:
        return np.inf
    return costs[row]


@kernel
def _cut_joined(
    part: Array, keys: Array, slots: Array, costs: Array, best: Array, previous: Array, cuts: Array
) -> None:
    """Set `cuts` where the words of the likeliest reading begin, if known words fill the part (Viterbi's algorithm)."""
    best[0] = 0
    for end in range(1, len(part) + 1):
        best[end] = np.inf
        for start in range(max(0, end - _LONGEST_WORD), end):
            if best[start] < np.inf:
                cost = best[start] + _word_cost(part[start:end], keys, slots, costs)
                if cost < best[end]:
                    best[end], previous[end] = cost, start
    end = len(part)
    while end and best[end] < np.inf:
        end = previous[end]
        cuts[end] = True


@kernel
def cut_hashtags(
    data: Array,
    starts: Array,
    ends: Array,
    breaks: Array,
    entries: tuple,
    words: tuple,
    costs: Array,
    cuts: Array,
    best: Array,
    previous: Array,
) -> None:
    """Set `cuts` at each byte of `data` that begins a word of a hashtag. Each runs from a start to an end, without #.

    `entries` and `words` are the keys and slots of those tables, and `costs` has an item per word. `best` and
    `previous` are scratch space.
    """
    for tag in range(len(starts)):
        start, end = starts[tag], ends[tag]
        cuts[start] = True
        whole = hash_term(data[start:end], end - start)
        if row_of(entries[0], entries[1], whole) >= 0 and row_of(words[0], words[1], whole) >= 0:  # McAllen
            continue
        first = start
        for at in range(start + 1, end + 1):
            if at < end:
                written = at - start < 62 and breaks[tag] >> (at - start + 1) & 1 > 0
                digits = (_ZERO <= data[at] <= _NINE) != (_ZERO <= data[at - 1] <= _NINE)
                unspaced = UNSPACED[0] <= data[at] <= UNSPACED[1] or (
                    at == first + 3 and UNSPACED[0] <= data[first] <= UNSPACED[1]
                )
                if not (written or digits or unspaced):
                    continue
            cuts[first], key = True, hash_term(data[first:at], at - first)
            if at - first > 5 and row_of(words[0], words[1], key) < 0 and row_of(entries[0], entries[1], key) < 0:
                _cut_joined(data[first:at], words[0], words[1], costs, best, previous, cuts[first:at])
            first = at


@kernel
def _same_bytes(data: Array, at: int, other: Array, start: int, end: int) -> bool:
    while start < end and data[at] == other[start]:
        at, start = at + 1, start + 1
    return start == end


@kernel
def find_bases(
    data: Array,
    starts: Array,
    ends: Array,
    affixes: tuple,
    entries: tuple,
    entry_scores: Array,
    words: tuple,
    word_scores: Array,
    bases: Array,
    used: Array,
    base: Array,
) -> None:
    """For each spelling, the hash of its best-scoring known base, and the affix that was `used` to get it, or -1.

    `affixes` has the `spellings`, `bounds` and `firsts` of an `affixes.Affixes`. `base` is scratch space.
    """
    (spellings, bounds, firsts), (keys, slots), (word_keys, word_slots) = affixes, entries, words
    for word in range(len(starts)):
        start, end, best = starts[word], ends[word], 0.0
        used[word] = -1
        for side in range(2):  # prefixes, then endings
            group = 256 * side + np.int64(data[end - 1] if side else data[start])
            for affix in range(firsts[group], firsts[group + 1]):
                written, replacement, after = bounds[affix, 0], bounds[affix, 1], bounds[affix, 2]
                kept, added = end - start - (replacement - written), after - replacement
                if kept < 2 or kept + added < (_SHORTEST_BASE if data[start] < 0x80 else _SHORTEST_WIDE_BASE):
                    continue
                if not _same_bytes(data, start + kept if side else start, spellings, written, replacement):
                    continue
                for at in range(kept):
                    base[at if side else added + at] = data[start + at if side else end - kept + at]
                for at in range(added):
                    base[kept + at if side else at] = spellings[replacement + at]
                key = hash_term(base, kept + added)
                entry = row_of(keys, slots, key)
                score = entry_scores[entry] if entry >= 0 else word_scores[row_of(word_keys, word_slots, key)]
                if score > best:
                    best, bases[word], used[word] = score, key, affix


@kernel
def expand_hashtags(
    terms: Array, flags: Array, is_tag: Array, firsts: Array, counts: Array, words: Array, word_flags: Array
) -> None:
    """Copy the tokens to `words`, with hashtag number n replaced by `counts[n]` words, numbered from `firsts[n]`."""
    at = tag = 0
    for token in range(len(terms)):
        if not is_tag[terms[token]]:
            words[at], word_flags[at] = terms[token], flags[token]
            at += 1
            continue
        for step in range(counts[tag]):
            words[at + step], word_flags[at + step] = firsts[tag] + step, IN_HASHTAG
        word_flags[at] |= flags[token] & (0xFF if counts[tag] == 1 else ~(CAPITAL | ALL_CAPS))
        if token and is_tag[terms[token - 1]]:  # one hashtag is not the start of a phrase that the next one ends
            word_flags[at] |= AFTER_PUNCTUATION
        at, tag = at + counts[tag], tag + 1


@kernel
def guess_languages(
    texts: Array, offsets: Array, words: Array, rows: Array, zipf: Array, prior: Array, scores: Array, languages: Array
) -> None:
    """Naive Bayes over the first words of each of the sorted `texts`. `rows` has each word's row of `zipf`, or -1."""
    best = 0
    for number in range(len(texts)):
        text = texts[number]
        if not number or text != texts[number - 1]:
            for language in range(len(prior)):
                scores[language] = prior[language]
            for at in range(offsets[text], min(offsets[text + 1], offsets[text] + _LANGUAGE_WORDS)):
                row = rows[words[at], 0]
                if row >= 0:
                    for language in range(len(prior)):
                        scores[language] += zipf[row, language]
            best = 0
            for language in range(len(prior)):
                if scores[language] > scores[best]:
                    best = language
        languages[number] = best


@kernel
def find_mentions(
    offsets: Array,
    words: Array,
    flags: Array,
    roles: Array,
    hashes: Array,
    word_entries: Array,
    entries: tuple,
    key_filter: Array,
    entry_roles: Array,
    found: Array,
) -> int:
    """Write the text, first word, last word, entry and forms of each longest name. Returns how many there are.

    `roles`, `hashes` and `word_entries` have a row per word, with a column for each form: as written, and its base.
    The forms of a mention have a bit for its first word's being read as its base, and one for its last word's.
    """
    count = 0
    for text in range(len(offsets) - 1):
        first, end = offsets[text], offsets[text + 1]
        while first < end:
            word, last, best, forms = np.uint32(words[np.uint64(first)]), first, -1, 0
            either = roles[word, 0] | roles[word, 1]
            if not either & (IS_NAME | BEGINS_NAME | COMMON_NAME):
                first += 1
                continue
            follows = count > 0 and found[2, count - 1] == first - 1 and first > offsets[text]
            follows &= (roles[word, 0] & MAY_BE_ABBREVIATION) | (flags[first] & AFTER_COMMA) > 0  # "tulsa ok"
            wanted = IS_NAME | BEGINS_NAME | COMMON_NAME * ((flags[first] & CAPITAL > 0) | follows)
            for form in range(2 if roles[word, 1] else 1):
                role, at = roles[word, form] & wanted, first + 1
                if role & (IS_NAME | COMMON_NAME) and best < 0 and last == first:
                    cued = first > offsets[text] and roles[words[first - 1], 0] & MAY_BE_CUE > 0
                    in_address = (flags[first] | flags[min(at, end - 1)]) & _ADDRESS > 0
                    if role & IS_NAME or follows or cued or in_address:
                        best, forms = word_entries[word, form], 3 * form
                key, goes_on = hashes[word, form], role & BEGINS_NAME > 0
                while goes_on and at < end:
                    if flags[at] & (
                        AFTER_COMMA if roles[words[at - 1], 0] & MAY_BE_ABBREVIATION else AFTER_PUNCTUATION
                    ):
                        break
                    entry, start = -1, key * KEY_FACTOR
                    for later_form in range(2 if roles[words[at], 0] & HAS_BASE else 1):
                        key = start + hashes[words[at], later_form]
                        bit = np.int64(key >> np.uint64(64 - FILTER_BITS))
                        if key_filter[bit >> 3] >> (bit & 7) & 1:
                            entry = row_of(entries[0], entries[1], key)
                        if entry >= 0:
                            if entry_roles[entry] & (IS_NAME | IS_OTHER) and at > last:
                                last, forms = at, form + 2 * later_form
                                best = entry if entry_roles[entry] & IS_NAME else -1
                            break
                    at, goes_on = at + 1, entry >= 0 and entry_roles[entry] & BEGINS_NAME > 0
            if best >= 0:
                found[0, count], found[1, count], found[2, count] = text, first, last
                found[3, count], found[4, count] = best, forms
                count += 1
            first = last + 1
    return count
