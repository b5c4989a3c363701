"""Finds the runs of tokens that spell a name in the gazetteer."""

import numpy as np
from numpy.typing import NDArray

from groundswell.places import kernels
from groundswell.places.cache import once
from groundswell.places.cues import cue_bits
from groundswell.places.gazetteer import gazetteer, positions
from groundswell.text import HASHTAG, Tokens, tokenise
from groundswell.text.kernels import fill_slots

_HOPELESS = 2.5  # a word so many powers of ten more common than its best place is a name only within an address


class Search:
    """What the gazetteer knows of a vocabulary. Arrays have an item per term; `words` are rows of its `zipf`."""

    def __init__(self, tokens: Tokens, profiles: bool) -> None:
        world = gazetteer()
        self._hashes = _word_hashes(tokens)
        self._nodes, self.words = positions(world.keys, self._hashes), positions(world.word_keys, self._hashes)
        self.cues = cue_bits(tokens.hashes)
        known = np.flatnonzero(self._nodes >= 0)
        first, end = world.starts[self._nodes[known]], world.starts[self._nodes[known] + 1]
        hopeful = profiles | (world.commonness(self.words[known]) < world.fame.take(first, mode="clip") + _HOPELESS)
        roles = np.where(tokens.vocabulary.str.len_bytes().to_numpy() <= 3, kernels.SHORT, 0)
        roles[known] += np.where(hopeful, kernels.NAMES, kernels.MAY_NAME) * (end > first)
        roles[known] += kernels.BEGINS * world.longer[self._nodes[known]]
        self._roles = roles.astype(np.uint8)

    def mentions(self, tokens: Tokens) -> NDArray[np.int32]:
        """Four rows: the text, first token, last token and node of each mention in some of the vocabulary's texts."""
        world = gazetteer()
        texts = (tokens.offsets, tokens.terms, tokens.flags, self._hashes, self._roles, self._nodes)
        found = np.empty((4, len(tokens.terms)), np.int32)
        count = kernels.find_mentions(*texts, world.keys, *_hash_table(), world.longer, world.starts, found)
        return found[:, :count].copy()


@once
def _hash_table() -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The nodes' slots, and a bit set that fits the processor's cache and turns most other keys away."""
    keys = gazetteer().keys
    slots, sieve = np.full(1 << (2 * len(keys)).bit_length(), -1, np.int32), np.zeros(1 << kernels.SIEVE_BITS, np.bool_)
    fill_slots(keys, slots)
    sieve[(keys >> np.uint64(64 - kernels.SIEVE_BITS)).view(np.int64)] = True
    return slots, np.packbits(sieve, bitorder="little")


def _word_hashes(tokens: Tokens) -> NDArray[np.uint64]:
    """Each term's hash, with a hashtag read as its word."""
    tags = np.flatnonzero(tokens.kinds == HASHTAG)
    words = tokenise(tokens.vocabulary.gather(tags).str.slice(1))
    single = np.diff(words.offsets) == 1
    hashes = tokens.hashes.copy()
    hashes[tags[single]] = words.hashes[words.terms[words.offsets[:-1][single]]]
    return hashes
