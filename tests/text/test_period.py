import polars as pl

from groundswell.core.schema import STORED_POSTS, conform
from groundswell.text import tokenise
from tests.support import period_posts


def period(**columns):
    posts = conform(pl.DataFrame(columns), STORED_POSTS)
    return period_posts(0, posts, tokenise(posts["text"]))


def test_a_parent_is_found_by_its_id_or_alias_unless_several_posts_have_it():
    posts = period(id=[1, 2, 3, 4, 4], alias=[None, 20, 3, None, None])
    named = pl.Series([1, 20, 2, 3, 4, 99, None], dtype=pl.UInt64)
    assert posts.rows_of(named).tolist() == [0, 1, 1, 2, -1, -1, -1]
    assert posts.rows_of(posts.posts["reply_to"]).tolist() == [-1] * 5


def test_posts_without_an_author_are_by_different_people_even_if_their_ids_are_equal():
    authors = period(id=[1, 2, 3, 3], id_check=[11, 12, 13, 14], author=[7, 7, None, None]).authors()
    assert authors.is_unique().to_list() == [False, False, True, True]
