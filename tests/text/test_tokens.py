import re
import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell import text
from groundswell.text import Phrases, tokenise
from groundswell.text.masking import for_display, mask_mentions, mentions_in
from groundswell.text.tokens import character_spans, tokenise_with_starts, utf8_bytes


def terms(*texts):
    return tokenise(pl.Series(texts, dtype=pl.String)).lists()


@pytest.mark.parametrize(
    ("given_text", "expected"),
    [
        ("FLU season, again!", "flu season again"),
        ("¡Manifestación en BOGOTÁ mañana!", "manifestacion en bogota manana"),
        ("Paralisação em São João", "paralisacao em sao joao"),
        (unicodedata.normalize("NFD", "São João"), "sao joao"),
        ("Straße Łódź ＦＬＵ 𝐟𝐥𝐮", "strasse lodz flu flu"),
        ("don't panic, Ohio’s fine 'quoted'", "dont panic ohio fine quoted"),
        ("#Greve_Geral #flu#shot c#", "#grevegeral #flu shot c"),
        ("@Ana.bsky.social, @bo@example.org. x@y", "@ana.bsky.social @bo@example.org x y"),
        ("see HTTPS://www.Example.com/A?b=1&utm_x=2#top, (www.x.org/)", "see example.com/A?b=1 x.org"),
        ("[news](http://a.org/b) httpd", "news a.org/b httpd"),
        ("sick🤒again\u00a0to\u00adday", "sick again today"),
        ("地震です", "地 震 で す"),
        ("भूकंप आया", "भूकंप आया"),
    ],
)
def test_terms(given_text, expected):
    assert terms(given_text) == [expected.split()]


def test_kinds_and_flags():
    tokens = tokenise(pl.Series(["Hi. In Winston-Salem, NC #a @b http://c.org"]))
    assert tokens.kinds[tokens.terms].tolist() == [text.WORD] * 5 + [text.HASHTAG, text.MENTION, text.LINK]
    opens = text.OPENS_SENTENCE | text.AFTER_PUNCTUATION | text.CAPITAL
    state = text.CAPITAL | text.ALL_CAPS | text.AFTER_COMMA | text.AFTER_PUNCTUATION
    assert tokens.flags[:5].tolist() == [opens, opens, text.CAPITAL, text.CAPITAL, state]


@given(st.lists(st.text("abcXYZ019 áÉñçÕ.,-!\n", max_size=40), max_size=8))
def test_latin_words_match_a_regular_expression(texts):
    def reference(line):
        bare = "".join(c for c in unicodedata.normalize("NFKD", line.lower()) if not unicodedata.combining(c))
        return re.findall(r"[a-z0-9]+", bare)

    assert terms(*texts) == [reference(line) for line in texts]


@given(st.lists(st.none() | st.text(st.characters(codec="utf-8") | st.sampled_from("#@'htp:/w. \0"), max_size=30)))
def test_a_text_is_read_the_same_in_any_company(texts):
    tokens = tokenise(pl.Series(texts, dtype=pl.String))
    assert tokens.lists() == [terms(line)[0] for line in texts]
    assert len(set(tokens.hashes)) == len(tokens.vocabulary)


def test_the_vocabulary_grows_past_any_first_guess():
    texts = [" ".join(f"w{row}x{word}" for word in range(5)) for row in range(120_000)] + [
        "é" * 400_000,
        "a " * 400_000,
    ]
    tokens = tokenise(pl.Series(texts))
    assert len(tokens.vocabulary) == 600_002
    assert tokens.vocabulary.gather(tokens.terms[599_995:600_000]).to_list() == texts[119_999].split()


def test_hashes_do_not_depend_on_the_batch():
    one, other = tokenise(pl.Series(["flu"])), tokenise(pl.Series(["no FLU"]))
    assert one.hashes[0] == other.hashes[1]


@given(
    st.lists(st.lists(st.sampled_from("abc"), max_size=6), max_size=5), st.lists(st.text("abc", min_size=1, max_size=3))
)
def test_phrases_match_brute_force(texts, phrases):
    finder = Phrases(" ".join(phrase) for phrase in phrases)
    rows, found = finder.find(tokenise(pl.Series([" ".join(words) for words in texts], dtype=pl.String)))
    expected = [
        (row, " ".join(phrase))
        for row, words in enumerate(texts)
        for phrase in set(phrases)
        for at in range(len(words))
        if "".join(words[at:]).startswith(phrase)
    ]
    assert sorted(zip(rows.tolist(), np.array(finder.names)[found].tolist(), strict=True)) == sorted(expected)


def test_a_word_and_its_hashtag_match_each_other():
    tokens = tokenise(pl.Series(["#Flu", "gripe", "@flu", "fluid", "http://flu"]))
    assert Phrases(["flu", "#gripe"]).any_in(tokens).tolist() == [True, True, False, False, False]


def test_people_are_masked():
    texts = pl.Series(["RT @Ana_1: ask /u/Some-One, @bo@x.org or me@mail.org. https://x.com/ana/status/1 menu/item"])
    assert mentions_in(texts).to_list() == [["ana_1", "some-one", "bo@x.org"]]
    assert mask_mentions(texts)[0].startswith("RT @user: ask /@user, @user or me@mail.org.")
    assert for_display(texts)[0] == "RT @user: ask /@user, @user or [address]. x.com menu/item"


def test_masking_knows_bare_links_and_leaves_other_words():
    texts = pl.Series(["bsky.app/profile/ana.bsky.social/post/3k", "RT@ana ＠bo", "Nova Iguaçu/Rio and/or 1.5/2"])
    assert for_display(texts).to_list() == ["bsky.app", "@user @user", texts[2]]


def test_each_token_has_the_byte_at_which_it_begins():
    texts = pl.Series(["Él va à #Paris", None, "@ana: 東京 x.com/ana"] * 20_000)
    (tokens, starts), data = tokenise_with_starts(texts), utf8_bytes(texts)[0].tobytes()
    expected = ["Él", "va", "à", "#Paris", "@ana", "東", "京", "x.com/ana"] * 20_000
    assert len(tokens.terms) == len(expected)
    assert all(data.startswith(word.encode(), start) for word, start in zip(expected, starts, strict=True))


def test_hashtags_keep_where_their_words_begin():
    tokens = tokenise(pl.Series(["#PrayForÉvora #plain", "#NYCFlood", "#big_wave"]))
    assert [[at for at in range(20) if breaks >> at & 1] for breaks in tokens.breaks] == [[5, 8], [4], [4]]
    assert tokens.where(np.array([False, True, False])).breaks.tolist() == [1 << 4]


def test_parts_of_tokens_are_found_in_the_text():
    texts = pl.Series(["é", "🌊 d’Orle\u0301ans et #Vive_Sète!"])
    starts = tokenise_with_starts(texts)[1][[[1, 3], [1, 3]]]
    spans = character_spans(texts, np.array([1, 1]), starts, np.array([[1, 5], [8, 9]]))
    assert [texts[1][start:end] for start, end in spans.T] == ["Orle\u0301ans", "Sète"]
