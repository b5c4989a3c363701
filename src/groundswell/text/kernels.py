"""The tokeniser's loops over UTF-8 bytes. Every text is followed by a NUL byte."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundswell.core.jit import kernel

Array = NDArray[Any]

WORD, HASHTAG, MENTION, LINK = range(4)  # kinds of term
CAPITAL, ALL_CAPS, OPENS_SENTENCE, AFTER_COMMA, AFTER_PUNCTUATION = 1, 2, 4, 8, 16  # flags of a token
HAS_APOSTROPHE, HAS_BREAKS = 32, 64  # further flags: an apostrophe was dropped from it; it has an item in `breaks`
JOINS_PREVIOUS = HAS_APOSTROPHE  # on a Chinese or Japanese character, that bit says that it touches the last token
STOP_WORD = 128  # not set by the tokeniser, but in `PeriodPosts.terms`
# Classes of character, in an order that the loops rely on: a word is made of those from UNSPACED on.
# STOP ends a sentence, IGNORED is skipped inside a word, and UNSPACED is of a script written without spaces.
SPACE, OTHER, STOP, IGNORED, APOSTROPHE, UNSPACED, LOWER, UPPER, CASELESS = range(9)
MAX_TERM_BYTES = 200  # the rest of a longer term is dropped

# ASCII characters, as the numbers that the loops compare.
_A, _H, _S, _W, _Z, _CAPITAL_A, _CAPITAL_Z = b"ahswzAZ"
_LINE_FEED, _BLANK, _HASH, _AT, _UNDERSCORE, _HYPHEN, _COMMA, _DOT, _SLASH, _QUESTION, _AMPERSAND = b"\n #@_-,./?&"
_ZERO, _NINE, _ROUND, _SQUARE, _WIDE_AT_BEGINS = b"09([\xef"
# Short texts as their bytes in one number, the first one lowest, and sets of bytes as masks.
_HTTP, _AFTER_SCHEME, _WWW, _WIDE_AT, _AT_IN_ROUND, _AT_IN_SQUARE = (
    np.int64(int.from_bytes(text.encode(), "little")) for text in ("http", "://", "www.", "＠", "(at)", "[at]")
)
_U, _T, _M = b"utm"
_ENDS_LINK, _CLOSES, _IN_NAME, _IN_HANDLE = (
    np.isin(range(256), list(text)) for text in (b'"()<>[]', b"!'*,./:;?", b"._-+%\\", b"-.@")
)
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_MAX_NAME_BYTES = 128  # of each side of a mail address
HOST_MODULUS = (1 << 53) - 111  # a host's key is its bytes as one number, modulo this prime


@kernel
def code_points_in(data: Array, seen: Array) -> None:
    """Set `seen` for the code points beyond ASCII that occur."""
    for at in range(len(data)):
        if data[at] >= 0xC0:  # the first of a character's several bytes
            seen[_decode(data, at)[0]] = True


@kernel(forceinline=True)
def _decode(data: Array, at: int) -> tuple[Any, int]:
    """The code point that begins here, and its number of bytes."""
    first = np.int64(data[at])
    if first < 0x80:
        return first, 1
    size = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    point = first & (0xFF >> (size + 1))
    for step in range(1, size):
        point = point << 6 | (data[at + step] & 0x3F)
    return point, size


@kernel(forceinline=True)
def _lower(byte: int) -> int:
    return byte + (_A - _CAPITAL_A) if _CAPITAL_A <= byte <= _CAPITAL_Z else byte


@kernel(forceinline=True)
def _after(data: Array, at: int, prefix: np.int64) -> int:
    """Where the prefix ends if it begins here, in either case, else 0."""
    while prefix and _lower(data[at]) == prefix & 0xFF:
        at, prefix = at + 1, prefix >> 8
    return 0 if prefix else at


@kernel(forceinline=True)
def _may_open_link(data: Array, at: int) -> bool:
    """Whether the letter here is the first of "ht" or "ww". Few are."""
    first, second = _lower(data[at]), _lower(data[at + 1])
    return (first == _H) & (second == _T) | (first == _W) & (second == _W)


@kernel
def _link_start(data: Array, at: int) -> int:
    """Where the host begins if a link begins here, else 0."""
    host = _after(data, at, _HTTP)
    if host:
        host = at = _after(data, host + (_lower(data[host]) == _S), _AFTER_SCHEME)
        if not host:
            return 0
    return _after(data, at, _WWW) or host


@kernel
def _read_link(data: Array, at: int, term: Array) -> tuple[int, int]:
    """Copy a link without its fragment, tracking query and closing punctuation. Returns its end and its length."""
    length, in_host, copying = 0, True, True
    while _BLANK < data[at] < 0x80 and not _ENDS_LINK[data[at]]:
        byte = data[at]
        in_host &= (byte != _SLASH) & (byte != _QUESTION)
        tracking = (byte == _QUESTION) | (byte == _AMPERSAND) and data[at + 1] == _U
        tracking = tracking and data[at + 2] == _T and data[at + 3] == _M
        if byte == _HASH or tracking or length >= MAX_TERM_BYTES:
            copying = False
        if copying:
            term[length] = _lower(byte) if in_host else byte
            length += 1
        at += 1
    while length and _CLOSES[term[length - 1]]:
        length -= 1
    return at, length


@kernel
def _name_end(data: Array, at: int) -> tuple[int, int, int]:
    """The end of a domain or of a mail address's first part, its number of dots, and where its last two parts begin."""
    start = end = last_part = last_two = at
    dots = 0
    while at < start + _MAX_NAME_BYTES:
        byte = data[at]
        is_accented = 0xC3 <= byte <= 0xC5
        if is_accented or _A <= _lower(byte) <= _Z or _ZERO <= byte <= _NINE:
            if at == end + 1 and data[end] == _DOT:
                dots, last_two, last_part = dots + 1, last_part, at
            at = end = at + 1 + is_accented
        elif _IN_NAME[byte]:
            at += 1
        else:
            break
    return end, dots, last_two


@kernel
def _address_end(data: Array, at: int) -> int:
    """Where a mail address ends if its first part ends here, else -1. The @ may be written (at) or [at]."""
    while data[at] == _UNDERSCORE:
        at += 1
    bracket = at + (data[at] == _BLANK)
    after = _after(data, bracket, _AT_IN_ROUND) | _after(data, bracket, _AT_IN_SQUARE)
    if after:
        end, dots, _ = _name_end(data, after + (data[after] == _BLANK))
        bracket = end + (data[end] == _BLANK)  # of a (dot)
        return end if dots or data[bracket] == _ROUND or data[bracket] == _SQUARE else -1
    if data[at] != _AT and not _after(data, at, _WIDE_AT):
        return -1
    end, dots, _ = _name_end(data, at + _decode(data, at)[1])
    return end if dots and _A <= _lower(data[end - 1]) <= _Z and data[end - 2] != _DOT else -1


@kernel
def _names_a_person(data: Array, at: int, hosts: Array) -> tuple[int, int]:
    """MENTION and its end for a mail address, LINK for NAME.bsky.social or x.com/NAME, and otherwise WORD.

    `hosts` has a row for each site: its key, and whether its accounts have domains of their own.
    """
    end, dots, last_two = _name_end(data, at)
    address_end = _address_end(data, end)
    if address_end >= 0:
        return MENTION, address_end
    if dots:
        key = np.int64(0)
        for position in range(last_two, end):
            key = (key * 256 + np.int64(_lower(data[position]))) % HOST_MODULUS
        for host in range(len(hosts)):
            if hosts[host, 0] == key and (data[end] == _SLASH or (dots > 1 and hosts[host, 1])):
                return LINK, end
    return WORD, end


@kernel(forceinline=True)
def _may_go_on(data: Array, end: int) -> bool:
    """Whether the word that ends here may be the start of a mail address or a domain. Few are."""
    byte = data[end]
    if byte == _BLANK:
        return data[end + 1] == _ROUND or data[end + 1] == _SQUARE
    return (_BLANK < byte < 0x80 or byte == _WIDE_AT_BEGINS) and data[end + 1] > _BLANK


@kernel(forceinline=True)
def _read_word(
    data: Array, at: int, kind: int, classes: Array, folds: Array, term: Array, length: int
) -> tuple[int, int, int, np.uint64]:
    """Append a folded word to `term`. Returns its end, the term's length, its flags of case and its FNV-1a."""
    start, upper, lower, case, value = length, 0, 0, 0, _FNV_START
    while True:
        byte = data[np.uint64(at)]  # Numba tests a signed position for being negative
        while _A <= byte <= _Z and length < MAX_TERM_BYTES:  # most letters need no table
            term[np.uint64(length)], value = byte, (value ^ np.uint64(byte)) * _FNV_PRIME
            at, length, lower = at + 1, length + 1, 1
            byte = data[np.uint64(at)]
        if byte == _BLANK:
            break
        point, size = _decode(data, at)
        char_class = classes[point]
        if char_class >= LOWER or (char_class == UNSPACED and (kind != WORD or length == start)):
            if char_class == UPPER:
                upper += 1
                case |= CAPITAL if length == start else 0
            lower += char_class == LOWER
            folded = folds[point] if length < MAX_TERM_BYTES else 0
            while folded:
                term[length], value = folded & 0xFF, (value ^ np.uint64(folded & 0xFF)) * _FNV_PRIME
                folded >>= 8
                length += 1
            if char_class == UNSPACED and kind == WORD:
                return at + size, length, 0, value
        elif char_class == APOSTROPHE and classes[data[at + size] & 0x7F] >= LOWER and data[at + size] < 0x80:
            if _lower(data[at + size]) == _S and classes[_decode(data, at + size + 1)[0]] < LOWER:
                at += size + 1  # a possessive 's is dropped
                break
            case |= HAS_APOSTROPHE
        elif kind == MENTION and _IN_HANDLE[data[at]] and classes[_decode(data, at + 1)[0]] >= LOWER:
            term[length] = point
            length += length < MAX_TERM_BYTES
        elif char_class != IGNORED and not (point == _UNDERSCORE and kind != WORD):
            break
        at += size
    return at, length, case | (ALL_CAPS if upper > 1 and not lower else 0), value


@kernel(forceinline=True)
def _folded_size(folded: int) -> int:
    """The number of bytes in an item of `folds`."""
    size = 0
    while folded:
        folded, size = folded >> 8, size + 1
    return size


@kernel
def _word_breaks(data: Array, at: int, end: int, classes: Array, folds: Array) -> int:
    """A bit for each byte of a hashtag's term at which capitals or an underscore begin a new word."""
    breaks, length, previous = 0, 1, OTHER
    while at < end and length < 63:
        point, size = _decode(data, at)
        char_class = classes[point]
        ends_capitals = previous == UPPER and classes[_decode(data, at + size)[0]] == LOWER  # the F of #NYCFlood
        if point == _UNDERSCORE or (char_class == UPPER and (previous == LOWER or ends_capitals)):
            breaks |= 1 << length
        at, length, previous = at + size, length + _folded_size(folds[point]), char_class
    return breaks


@kernel(forceinline=True)
def hash_term(term: Array, length: int) -> np.uint64:
    """FNV-1a with a final mix. Stored summaries rely on its values, so other files' kernels may call it."""
    value = _FNV_START
    for at in range(length):
        value = (value ^ np.uint64(term[at])) * _FNV_PRIME
    return _mixed(value)


@kernel(forceinline=True)
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return value ^ (value >> np.uint64(29))


@kernel
def hash_terms(data: Array, ends: Array, hashes: Array) -> None:
    """Write the hash of each text, taken as one folded word."""
    start = 0
    for text in range(len(ends)):
        hashes[text] = hash_term(data[start:], ends[text] - start)
        start = ends[text] + 1


@kernel
def fill_slots(hashes: Array, slots: Array) -> None:
    """Put each term's number into an open-addressing table that holds -1."""
    mask = len(slots) - 1
    for number in range(len(hashes)):
        slot = np.int64(hashes[number] >> np.uint64(1)) & mask
        while slots[slot] >= 0:
            slot = (slot + 1) & mask
        slots[slot] = number


@kernel(forceinline=True)
def row_of(keys: Array, slots: Array, key: np.uint64) -> int:
    """Where the key is among `keys`, or -1. `slots` is their hash table. Other files' kernels call this too."""
    mask = len(slots) - 1
    slot = np.int64(key >> np.uint64(1)) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return slots[slot]


@kernel
def find_rows(keys: Array, slots: Array, wanted: Array, rows: Array) -> None:
    for at in range(len(wanted)):
        rows[at] = row_of(keys, slots, wanted[at])


@kernel
def renumber(terms: Array, numbers: Array, new_terms: Array, old_terms: Array) -> int:
    """Number the terms in the order of their first use, and list their old numbers. `numbers` holds -1 for each."""
    count = 0
    for at in range(len(terms)):
        term = terms[at]
        if numbers[term] < 0:
            numbers[term], old_terms[count] = count, term
            count += 1
        new_terms[at] = numbers[term]
    return count


@kernel
def split(
    data: Array,
    ends: Array,
    classes: Array,
    folds: Array,
    hosts: Array,
    offsets: Array,
    terms: Array,
    flags: Array,
    starts: Array,
    breaks: Array,
    slots: Array,
    hashes: Array,
    kinds: Array,
    spellings: Array,
    used: Array,
    term: Array,
) -> None:
    """Tokenise the texts that end at `ends`, adding new terms to the vocabulary.

    Writes each token's `terms` and `flags`, the end of each text's tokens in `offsets`, and each new term's `hashes`,
    `kinds` and `spellings`. `slots` is the hash table of the terms. Unless `starts` is empty, it gets the byte of
    `data` at which each token begins.

    `used` counts the tokens, the terms, the bytes of their spellings, each followed by a line feed, and the `breaks`.
    The caller makes the arrays large enough for the worst case. `term` is scratch space.
    """
    tokens, n_terms, n_bytes = used[0], used[1], used[2]
    mask, at = len(slots) - 1, 0
    for text in range(len(ends)):
        context, after_token = OPENS_SENTENCE | AFTER_PUNCTUATION, False
        while at < ends[text]:
            if data[at] == _BLANK:
                at, after_token = at + 1, False
            point, size = _decode(data, at)
            char_class, kind, length, case, token_start = classes[point], WORD, 0, 0, at
            if char_class < UNSPACED:
                opens = (point == _HASH) | (point == _AT) and not after_token  # a # or an @ must open its word
                if not opens or (classes[_decode(data, at + 1)[0]] < UNSPACED and data[at + 1] != _UNDERSCORE):
                    if char_class == STOP:
                        context |= OPENS_SENTENCE | AFTER_PUNCTUATION
                    elif char_class == OTHER and not (point == _HYPHEN and after_token):  # a hyphen joins
                        context |= AFTER_PUNCTUATION | (AFTER_COMMA if point == _COMMA else 0)
                    at, after_token = at + size, False
                    continue
                kind, term[0], length = HASHTAG if point == _HASH else MENTION, point, 1
                at += 1
            host = _link_start(data, at) if kind == WORD and _may_open_link(data, at) else 0
            value = _FNV_START
            if host:
                kind = LINK
                at, length = _read_link(data, host, term)
            else:
                start = at
                at, length, case, value = _read_word(data, at, kind, classes, folds, term, length)
                if kind == WORD and char_class != UNSPACED and _may_go_on(data, at):
                    kind, end = _names_a_person(data, start, hosts)
                    if kind == MENTION:
                        at, length, case, term[0] = end if end > at else at, 1, 0, _AT
                    elif kind == LINK:
                        at, length = _read_link(data, start, term)
                        case = 0
                elif kind == HASHTAG:
                    breaks[used[3]] = _word_breaks(data, start, at, classes, folds)
                    if breaks[used[3]]:
                        used[3], case = used[3] + 1, case | HAS_BREAKS
            if not length:
                continue
            value = _mixed(value) if kind == WORD else hash_term(term, length) + np.uint64(kind == LINK)
            slot = np.int64(value >> np.uint64(1)) & mask
            while slots[slot] >= 0 and hashes[slots[slot]] != value:
                slot = (slot + 1) & mask
            if slots[slot] < 0:
                slots[slot], hashes[n_terms], kinds[n_terms] = n_terms, value, kind
                term[length] = _LINE_FEED
                for byte in range(length + 1):
                    spellings[n_bytes + byte] = term[byte]
                n_terms, n_bytes = n_terms + 1, n_bytes + length + 1
            if char_class == UNSPACED and after_token:
                case |= JOINS_PREVIOUS
            terms[tokens], flags[tokens] = slots[slot], context | case
            if len(starts):
                starts[tokens] = token_start
            tokens, context, after_token = tokens + 1, 0, True
        at = ends[text] + 1
        offsets[text] = tokens
    used[0], used[1], used[2] = tokens, n_terms, n_bytes


@kernel
def skip_spelling(data: Array, classes: Array, folds: Array, positions: Array, sizes: Array) -> None:
    """Move each position from a token's start past the characters that make the first `sizes` bytes of its term."""
    for number in range(len(positions)):
        at, left = positions[number], sizes[number]
        while data[at]:
            point, size = _decode(data, at)
            if left <= 0 and classes[point] != IGNORED:
                break
            at, left = at + size, left - (1 if point == _HASH else _folded_size(folds[point]))
        positions[number] = at


@kernel
def skip_to_letter(data: Array, classes: Array, positions: Array) -> None:
    """Move each position on to the next letter or digit of its text."""
    for number in range(len(positions)):
        while data[positions[number]] and classes[_decode(data, positions[number])[0]] < UNSPACED:
            positions[number] += _decode(data, positions[number])[1]


@kernel
def count_characters(data: Array, starts: Array, ends: Array, counts: Array) -> None:
    """The number of characters from each start to its end. Pairs in ascending order are counted in one pass."""
    at = count = 0
    for number in range(len(starts)):
        if not number or starts[number] != starts[number - 1] or ends[number] < at:
            at, count = starts[number], 0
        while at < ends[number]:
            at, count = at + 1, count + (data[at] & 0xC0 != 0x80)
        counts[number] = count


@kernel
def find_phrases(
    offsets: Array,
    terms: Array,
    word_of_term: Array,
    firsts: Array,
    starts: Array,
    words: Array,
    posts: Array,
    found: Array,
) -> int:
    """Write the post and the phrase of each occurrence, until those arrays are full. Returns how many there are.

    Phrase p is `words[starts[p]:starts[p + 1]]`. Those from `firsts[w]` to `firsts[w + 1]` begin with word w.
    `word_of_term` gives each term's word, or -1.
    """
    count = 0
    for post in range(len(offsets) - 1):
        for at in range(offsets[post], offsets[post + 1]):
            word = word_of_term[terms[at]]
            if word < 0:
                continue
            for phrase in range(firsts[word], firsts[word + 1]):
                size = starts[phrase + 1] - starts[phrase]
                matches = at + size <= offsets[post + 1]
                for step in range(1, size):
                    matches = matches and word_of_term[terms[at + step]] == words[starts[phrase] + step]
                if matches:
                    if count < len(posts):
                        posts[count], found[count] = post, phrase
                    count += 1
    return count
