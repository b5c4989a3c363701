"""Kernels that decide how much each use of a term counts.

Weights are integers, with `ONE` for one author, so that sums do not depend on the order of the posts.
Post i has `terms[starts[i]:starts[i + 1]]`.
"""

from math import e, log

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.text import STOP_WORD

ONE = 1 << 12
IGNORED, CONTENT, LINK = range(3)  # roles of a term
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

# Set by judgement. The planted events of benchmarks/detection.py are short and varied, so they do not test these.
MAX_TERMS_READ = 40  # from one post
FULL_WEIGHT_TERMS = 12  # an author with more distinct terms than this for each post spreads their weight over them
# Witnesses word a short report alike, so n copies of it weigh n to a power together. Those of a longer report weigh
# log(n), much as reposts do, and those of any other post weigh 1.
SHORT_TERMS, SHORT_POWER = 6, 0.75
MAX_COPIES = 255  # that are counted. From here on, copies of any post but a witness's report weigh nothing.
RUN_LENGTH = 4  # posts that share this many terms in a row are copies; shorter posts are often alike by chance

# What n copies weigh together: of any post, of a witness's report, and of a short one.
_TOGETHER = np.array([(n < MAX_COPIES, log(max(n, e)), n**SHORT_POWER) for n in range(MAX_COPIES + 1)]).T.copy()


@kernel
def read_terms(
    order: Array,
    offsets: Array,
    tokens: Array,
    flags: Array,
    roles: Array,
    hashes: Array,
    starts: Array,
    n_content: Array,
    terms: Array,
    digests: Array,
) -> None:
    """Copy the posts in `order`: their first content terms, which `n_content` counts, and then their links.

    `digests` gets a hash of all the words of each post that has RUN_LENGTH tokens, stop words included.
    """
    at = starts[0]
    for post in range(len(order)):
        first, last = offsets[order[post]], offsets[order[post] + 1]
        links, digest = 0, np.uint64(0)
        for token in range(first, last):
            role = roles[tokens[token]]
            terms[at] = tokens[token]
            at += role == CONTENT and not flags[token] & STOP_WORD
            links += role == LINK
            if role == CONTENT:
                digest = digest * _HASH_MULTIPLIER + hashes[tokens[token]]
            if at - starts[post] + links == MAX_TERMS_READ:
                break
        n_content[post] = at - starts[post]
        if last - first >= RUN_LENGTH:
            digests[post] = digest
        while links:
            if roles[tokens[first]] == LINK:
                terms[at] = tokens[first]
                at, links = at + 1, links - 1
            first += 1
        starts[post + 1] = at


@kernel
def count_copies(
    starts: Array,
    n_content: Array,
    digests: Array,
    terms: Array,
    parts: int,
    keys: Array,
    counts: Array,
    writers: Array,
    shares_run: Array,
    copies: Array,
    runs: Array,
) -> int:
    """Raise each use's `copies` to the number of times that a run of terms around it was written.

    A post with too few terms for a run is a copy only of one with the very same words.
    `keys`, `counts` and `writers` (a run's first post) are a hash table, which is filled once for each of `parts` (a
    power of two) of the runs. `shares_run` is set for the posts with a repeated run, and only those are read again.
    `runs` gets a row for each time that a repeated run was written: its number and the post. Returns how many.
    """
    mask, n_runs = len(keys) - 1, 0
    for step in range(2 * parts):
        counting = step % 2 == 0
        for at in range(len(counts) if counting else 0):
            counts[at] = 0
        for post in range(len(n_content)):
            width = min(RUN_LENGTH, n_content[post])
            if not width or not digests[post] or not (counting or shares_run[post]):
                continue
            for first in range(starts[post], starts[post] + n_content[post] - width + 1):
                key = digests[post] if width < RUN_LENGTH else np.uint64(0)
                for at in range(first, first + width):
                    key = (key ^ key >> np.uint64(32) ^ np.uint64(terms[at] + 1)) * _HASH_MULTIPLIER
                if np.int64(key >> np.uint64(48)) & (parts - 1) != step // 2:
                    continue
                slot = np.int64(key >> np.uint64(16)) & mask
                while counts[slot] and keys[slot] != key:
                    slot = (slot + 1) & mask
                if counting and not counts[slot]:
                    keys[slot], counts[slot], writers[slot] = key, 1, post
                elif counting:
                    counts[slot] = min(counts[slot] + 1, MAX_COPIES)
                    shares_run[post] = shares_run[writers[slot]] = True
                elif counts[slot] > 1:
                    runs[n_runs, 0], runs[n_runs, 1] = step // 2 * len(keys) + slot, post
                    n_runs += 1
                    for at in range(first, first + width):
                        copies[at] = max(copies[at], counts[slot])
    return n_runs


@kernel
def share_copies(starts: Array, n_content: Array, is_witness: Array, shares: Array, copies: Array) -> None:
    """Replace `copies` with each use's part of its post's share, and lower the `shares` of the posts that are copies.

    A post that is mostly copied counts as a copy throughout. A repost has an `n_content` of 0.
    """
    for post in range(len(n_content)):
        copied, most, full = 0, 1, shares[post]
        for at in range(starts[post], starts[post + 1]):
            copied += copies[at] > 1
            most = max(most, copies[at])
        is_copy = 2 * copied > n_content[post]
        row = (2 if n_content[post] <= SHORT_TERMS else 1) if is_witness[post] else 0
        if is_copy:
            shares[post] = int(full * _TOGETHER[row, most] / most)
        for at in range(starts[post], starts[post + 1]):
            copies[at] = shares[post] if is_copy else int(full * _TOGETHER[row, copies[at]] / copies[at])


@kernel
def weigh(
    author_bounds: Array,
    starts: Array,
    terms: Array,
    shares: Array,
    parents: Array,
    inherited: Array,
    latest: Array,
    total: Array,
    new_starts: Array,
    new_terms: Array,
    weights: Array,
) -> None:
    """List each post's distinct terms, with weights that sum to at most `ONE` for each author and term.

    Author v wrote the posts from `author_bounds[v]` to `author_bounds[v + 1]`. A post also takes its parent's first
    terms, at the weight in `inherited`. `latest` (all -1) and `total` are scratch space for each term.
    """
    end = new_starts[author_bounds[0]]
    for author in range(len(author_bounds) - 1):
        begin, length = end, 0
        for post in range(author_bounds[author], author_bounds[author + 1]):
            for is_parent in range(2 if parents[post] >= 0 else 1):
                source = parents[post] if is_parent else post
                limit = FULL_WEIGHT_TERMS if is_parent else MAX_TERMS_READ
                scale = inherited[post] if is_parent else ONE
                for at in range(starts[source], min(starts[source + 1], starts[source] + limit)):
                    term, share = terms[at], shares[at] * scale // ONE
                    if latest[term] < begin:
                        total[term] = 0
                    if share and latest[term] < new_starts[post]:
                        latest[term], new_terms[end], weights[end] = end, term, share
                        length += min(ONE, total[term] + share) - min(ONE, total[term])
                        total[term] += share
                        end += 1
            new_starts[post + 1] = end
        n_posts = author_bounds[author + 1] - author_bounds[author]
        length_factor = min(1.0, FULL_WEIGHT_TERMS * ONE * n_posts / max(length, 1))
        for at in range(begin, end):
            weights[at] = int(weights[at] * length_factor * ONE / max(ONE, total[new_terms[at]]))


@kernel
def renumber(terms: Array, numbers: Array) -> None:
    """In place, since a large period's terms take much memory."""
    for at in range(len(terms)):
        terms[at] = numbers[np.uint32(terms[at])]
