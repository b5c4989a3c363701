import numpy as np
import polars as pl
import pytest

from groundswell.text import STOP_WORD, tokenise
from tests.support import period_posts


def period(*texts):
    return period_posts(0, pl.DataFrame({"text": texts}), tokenise(pl.Series(texts)))


def kept(terms, of="vocabulary"):
    values, is_kept = np.asarray(getattr(terms, of))[terms.terms], terms.flags & STOP_WORD == 0
    return [values[is_kept & (terms.rows == row)].tolist() for row in range(len(terms))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My son is ill in a van by the sea", "son ill van sea"),
        ("I'll swim, and i'll dive", "swim dive"),
        ("Ellos son los que van con el perro", "perro"),
        ("Macet yang parah di tol dan this is so slow", "macet parah tol slow"),
        ("#the", "#the"),
        ("北京暴雨，地铁 停运", "北京 京暴 暴雨 地铁 停运"),
        ("我们的城市", "城市"),
        ("東京でインフルエンザが流行、雨", "東京 インフルエンザ 流行"),
        ("ニュース・メール iPhone", "ニュース メール iphone"),
    ],
)
def test_the_terms_of_a_post(text, expected):
    assert kept(period(text).terms) == [expected.split()]


def test_terms_and_their_hashes_are_the_same_in_any_company():
    texts = ["北京", "暴雨", "メール", "ニュース", "the van", "北京暴雨 #北京", ""]
    whole, chosen = period(*texts), np.arange(len(texts)) % 2 == 1
    for of in ("vocabulary", "hashes"):
        alone = [kept(period(text).terms, of)[0] for text in texts]
        assert kept(whole.terms, of) == alone
        assert kept(whole.where(chosen).terms, of) == alone[1::2]
        assert kept(period_posts(0, whole.posts, whole.tokens).terms, of) == alone
    assert len(set(whole.terms.hashes)) == whole.terms.vocabulary.n_unique() == len(whole.terms.vocabulary)
