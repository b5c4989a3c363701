"""The loops that weigh the senses of mentions, and choose among them. mentions.py describes their arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.places.lookup import CODE, QUALIFIER

Array = NDArray[Any]

# What holds for a mention, as bits.
ENGLISH_WORD = 1  # it is a word of an English text, so hardly another language's name: Seoul as "soul"
IN_TEXT = 2  # it is in running text, where a code of a country with another language is unlikely: Paraíba as "PB"
ANY_STATE = 4  # it may be any state's name or code
PAIRED, HAS_CODE = 1, 2  # one of its senses pairs up with a neighbour's; one is a code

# Set by judgement.
_OF_OTHER_LANGUAGE = 0.02  # the factor for both those cases
_FOREIGN = 0.4  # below this factor, a language is not a country's first
_PAIRED_STATE = 3.0  # "Washington, USA" is the state
NEARBY = 8  # mentions on either side that serve as context

# What context multiplies the weight of a sense by. Set with the Reddit posts of benchmarks/geocoding.py in view.
_PAIR = 1000.0  # the next or the previous mention pairs up with it: "Paris, TX"
_STATE_NAMED, _SAME_STATE = 100.0, 30.0  # a nearby mention is its state, or lies in it
_COUNTRY_NAMED, _SAME_COUNTRY = 15.0, 4.0  # the same for its country


class Senses(NamedTuple):
    """The gazetteer's senses. Each has its place's country and state beside it, which saves look-ups."""

    place: NDArray[np.int32]
    country: NDArray[np.int16]
    state: NDArray[np.int16]
    style: NDArray[np.int8]
    translated: NDArray[np.bool_]
    expected: NDArray[np.float32]  # uses in a billion words


@kernel
def mark_pairs(
    seconds: Array,
    starts: Array,
    bounds: Array,
    senses: Senses,
    inner: Array,
    outer: Array,
    areas: Array,
    paired: Array,
) -> None:
    """Mark the senses of each mention in `seconds` that hold a sense of the mention before it, and those too.

    Mention m has the items from `bounds[m]` to `bounds[m + 1]` of `paired`, for the `senses` from `starts[m]` on.
    `inner` and `outer` have a bit for each style that it may have in those two positions.
    """
    for second in seconds:
        for one in range(bounds[second + 1] - bounds[second]):
            area = senses.place[starts[second] + one]
            if not outer[second] >> senses.style[starts[second] + one] & 1:
                continue
            for other in range(bounds[second] - bounds[second - 1]):
                sense = starts[second - 1] + other
                place, holds = senses.place[sense], (area == senses.country[sense]) | (area == senses.state[sense])
                if senses.state[sense] == senses.state[starts[second] + one]:
                    holds |= (area == areas[place, 2]) | (area == areas[place, 3])
                if holds and place != area and inner[second - 1] >> senses.style[sense] & 1:
                    paired[bounds[second - 1] + other] = paired[bounds[second] + one] = True


@kernel
def weigh_senses(
    starts: Array,
    bounds: Array,
    senses: Senses,
    styles: Array,
    paired: Array,
    languages: Array,
    factors: Array,
    rules: Array,
    at_home: Array,
    weights: Array,
    expected: Array,
    marks: Array,
) -> None:
    """Write the weight of each sense, and for each mention their sum and its `marks`: `PAIRED` and `HAS_CODE`.

    `styles` has a bit for each style that a mention may have without a pair. `factors` is `Index.language_factors`.
    `rules` are the `ENGLISH_WORD`, `IN_TEXT` and `ANY_STATE` of each mention. The sum leaves out `at_home`, a factor
    for each country.
    """
    for mention in range(len(starts)):
        total, rule, language, mark = 0.0, rules[mention], languages[mention], 0
        for at in range(bounds[mention], bounds[mention + 1]):
            sense, weight = starts[mention] + at - bounds[mention], 0.0
            place, country, style = senses.place[sense], senses.country[sense], senses.style[sense]
            is_state = place == senses.state[sense]
            if paired[at] or styles[mention] >> style & 1 or (rule & ANY_STATE and is_state):
                factor = factors[country, language, np.int64(place == country)]
                weight = senses.expected[sense] * factor
                foreign_code = style == CODE and factor < _FOREIGN and rule & IN_TEXT and not paired[at]
                if foreign_code or (rule & ENGLISH_WORD and senses.translated[sense]):
                    weight *= _OF_OTHER_LANGUAGE
                mark |= PAIRED * paired[at] | HAS_CODE * ((style == CODE) | (style == QUALIFIER))
            total += weight
            weights[at] = weight * at_home[country] * (_PAIRED_STATE if paired[at] and is_state else 1)
        expected[mention], marks[mention] = total, mark


@kernel
def choose_senses(
    texts: Array,
    entries: Array,
    starts: Array,
    bounds: Array,
    senses: Senses,
    weights: Array,
    paired: Array,
    other_uses: Array,
    chosen: Array,
    chances: Array,
    scratch: tuple,
) -> None:
    """Choose each mention's likeliest sense: first by itself, and then in the light of the nearby mentions' choices.

    `chances` gets four probabilities: that the mention means a place in the chosen one's country, a place in its
    state, the chosen place itself, and any place at all. Its fifth column gets the factor by which context favours
    the chosen place.
    """
    scaled, nearby, first_chosen, first_chances = scratch
    place, countries, states = senses.place, senses.country, senses.state
    for step in range(2 * len(texts)):
        mention, count = step if step < len(texts) else step - len(texts), 0
        if step >= len(texts):
            for other in range(max(0, mention - NEARBY), min(len(texts), mention + NEARBY + 1)):
                if (
                    texts[other] == texts[mention]
                    and entries[other] != entries[mention]
                    and first_chances[other, 0] > 0.1
                ):
                    nearby[count] = other
                    count += 1
            if not count:
                continue
        best, shift, total = bounds[mention], starts[mention] - bounds[mention], 0.0
        for at in range(bounds[mention], bounds[mention + 1]):
            country, state, support = countries[shift + at], states[shift + at], 1.0
            for number in range(count):
                other = nearby[number]
                context = first_chosen[other]
                if countries[context] == country:
                    strength = _COUNTRY_NAMED if place[context] == country else _SAME_COUNTRY
                    support = max(support, 1 + strength * first_chances[other, 0] ** 2)
                    if state >= 0 and states[context] == state:
                        strength = _STATE_NAMED if place[context] == state else _SAME_STATE
                        support = max(support, 1 + strength * first_chances[other, 1] ** 2)
            scaled[at] = weights[at] * support * (_PAIR if paired[at] else 1.0)
            total += scaled[at]
            if scaled[at] > scaled[best]:
                best = at
        in_country, in_state, everything = 0.0, 0.0, total + other_uses[mention] + 1e-9
        for at in range(bounds[mention], bounds[mention + 1]):
            in_country += scaled[at] * (countries[shift + at] == countries[shift + best])
            in_state += scaled[at] * (states[shift + at] == states[shift + best])
        chosen[mention], chances[mention, 4] = shift + best, scaled[best] / max(weights[best], 1e-9)
        chances[mention, 0], chances[mention, 1] = in_country / everything, in_state / everything
        chances[mention, 2], chances[mention, 3] = scaled[best] / everything, total / everything
        if step < len(texts):
            first_chosen[mention] = chosen[mention]
            first_chances[mention, 0], first_chances[mention, 1] = chances[mention, 0], chances[mention, 1]


@kernel
def elect(
    texts: Array, candidates: Array, votes: Array, tally: Array, least: float, lead: float, winners: Array
) -> None:
    """Give each text the candidate with `least` votes or more, and `lead` times as many as any other.

    `texts` is sorted. `tally` has a zero for each possible candidate, before and after.
    """
    first = 0
    while first < len(texts):
        end = first
        while end < len(texts) and texts[end] == texts[first]:
            tally[candidates[end]] += votes[end]
            end += 1
        winner, most, next_most = -1, 0.0, 0.0
        for at in range(first, end):
            count = tally[candidates[at]]
            tally[candidates[at]] = 0
            if count > most:
                winner, most, next_most = candidates[at], count, most
            else:
                next_most = max(next_most, count)
        if most >= least and most >= lead * next_most:
            winners[texts[first]] = winner
        first = end
