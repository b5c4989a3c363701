"""The gazetteer's names and words as hash tables, for the search."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from groundswell.places import kernels
from groundswell.places.gazetteer import gazetteer
from groundswell.places.lookup import DEMONYM, MAIN_LANGUAGES, NAME
from groundswell.places.once import once
from groundswell.places.sense_kernels import Senses
from groundswell.text.table import Table

_ANY_LANGUAGE = 0.5  # powers of ten added for a country's own name, which every language uses; set by judgement
_OTHER_LANGUAGE = 0.5  # powers of ten against a word of a hashtag that none of `MAIN_LANGUAGES` has; set by judgement


class Index:
    """Arrays over entries or words have one more item, for -1."""

    def __init__(self) -> None:
        world = gazetteer()
        self.entries, self.words = Table.of(world.keys), Table.of(world.word_keys)
        bits = np.zeros(1 << kernels.FILTER_BITS, np.bool_)
        bits[(world.keys >> np.uint64(64 - kernels.FILTER_BITS)).view(np.int64)] = True
        self.key_filter = np.packbits(bits, bitorder="little")  # rules out most other keys, and fits the CPU's cache

        is_name = np.diff(world.sense_starts) > 0
        self.roles = np.zeros(len(is_name) + 1, np.uint8)
        for role, has in (
            (kernels.IS_NAME, is_name),
            (kernels.BEGINS_NAME, world.continues),
            (kernels.IS_OTHER, world.is_other),
        ):
            self.roles[:-1] |= has * np.uint8(role)
        self.likeliest_zipf = np.zeros(len(is_name) + 1, np.float32)  # the expected frequency of its likeliest place
        self.likeliest_zipf[:-1][is_name] = world.expected_zipf[world.sense_starts[:-1][is_name]]
        in_full = np.where((world.style == NAME) | (world.style == DEMONYM), world.expected_zipf, np.float32(0))
        self.likeliest_name_zipf = np.zeros_like(self.likeliest_zipf)  # without the senses in which it is a code
        self.likeliest_name_zipf[:-1][is_name] = np.maximum.reduceat(in_full, world.sense_starts[:-1][is_name])

        self.main_zipf = np.maximum.reduce([world.zipf[:, at] for at in range(len(MAIN_LANGUAGES))]) / np.float32(10)
        self.any_zipf = world.zipf.max(axis=1) / np.float32(10)

        country, state = (areas.astype(np.int16)[world.place] for areas in (world.country, world.state))
        self.senses = Senses(world.place, country, state, world.style, world.translated, 10**world.expected_zipf)
        # By country and language: what `expected` is multiplied by for the country's places, and for itself.
        self.language_factors = 10 ** np.dstack([world.boost, np.maximum(world.boost + _ANY_LANGUAGE, 0)])

    @cached_property
    def word_costs(self) -> NDArray[np.float32]:
        """By how many powers of ten each word makes a hashtag rarer."""
        return 9 - np.maximum(self.main_zipf, self.any_zipf - _OTHER_LANGUAGE)

    @cached_property
    def base_scores(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For entries and for words: of a word's bases the likeliest name wins, or else the commonest word."""
        return 20 + self.likeliest_zipf, np.append(self.any_zipf[:-1], np.float32(0))


@once
def index() -> Index:
    return Index()
