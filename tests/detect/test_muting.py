import polars as pl
import pytest
from support import day, stream, workspace

from groundswell.core.schema import POSTS, conform
from groundswell.detect.muting import mute_posts
from groundswell.places import Locator
from groundswell.store.pseudonyms import pseudonymise
from groundswell.text.period import PeriodPosts

KEY = bytes(16)
FIRE = "Huge fire at the Marathon refinery, firefighters are evacuating the street"


def kept(texts, mute, **columns):
    posts = pl.DataFrame({"id": list(map(str, range(len(texts)))), "text": texts, **columns})
    stored = pseudonymise(conform(posts.with_columns(time=day(0), platform=pl.lit("table")), POSTS), KEY)
    muting = mute_posts(PeriodPosts.prepare(0, stored, Locator("as-given")), mute, KEY)
    return [text for text, stays in zip(texts, muting.kept, strict=True) if stays]


def test_muting_knows_words_hashtags_domains_and_authors():
    texts = ["Sunset!", "#sunset", "https://m.spam.org/a", "https://notspam.org", "hi", "ho", "bob", "t https://t.co/x"]
    columns = {"author": [*"abcd", "Bob", "did:1", "e", "f"], "links": [None] * 7 + [["http://spam.org"]]}
    columns["handle"] = [author.lower() for author in columns["author"]]
    assert kept(texts, ["sunset", "www.Spam.org", "@bob", "did:1"], **columns) == ["https://notspam.org", "bob"]


@pytest.mark.parametrize(
    ("entry", "text", "stays"),
    [
        ("marathon", FIRE, True),
        ("marathon", "Ran my first marathon", False),
        ("fire", FIRE, False),
        ("coronavirus", "Coronavirus outbreak: ten new cases confirmed", False),
        ("hurricane quenby", "Hurricane Quenby makes landfall", False),
        ("news.example", f"{FIRE} https://news.example/1", False),
        ("someone", FIRE, False),
    ],
)
def test_a_word_hides_no_hazard_but_its_own(entry, text, stays):
    assert kept([text], [entry], author=["someone"]) == [text] * stays


def test_a_run_says_what_was_muted_and_names_no_author(tmp_path):
    texts = [*["marathon today"] * 3, FIRE, FIRE, "see https://spam.example/1", "hello", "quentin is here"]
    added = pl.DataFrame({"id": [*"abcdefgh"], "text": texts, "author": [*"abcdef", "quentin", "h"], "time": day(1)})
    posts = pl.concat([stream(days=3, per_day=10, events=()), added], how="diagonal")
    space = workspace(tmp_path, posts, '[detect]\nmute = ["marathon", "spam.example", "quentin", "unused"]')
    space.run()
    [note] = (text for text in space.results.notes["text"] if text.startswith("Muted"))
    assert note == (
        'Muted 3 posts for "marathon", 2 posts for muted authors and 1 post for "spam.example".'
        " Let through 2 reports of another hazard with a muted word."
    )
    assert "Let through 2 reports" in space.report.read_text()
    assert "quentin" not in space.report.read_text()
