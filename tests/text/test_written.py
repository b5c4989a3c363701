import polars as pl
import pytest

from groundswell.text import HASHTAG, tokenise
from groundswell.text.written import as_written


@pytest.mark.parametrize(
    ("terms", "texts", "expected"),
    [
        (
            ["mexico", "sismo", "absent"],
            ["Sismo en MÉXICO", "México!", "mexico mexico mexico"],
            ["méxico", "sismo", "absent"],
        ),
        (["mexico"], ["Mexico", "mexico", "México"], ["mexico"]),
        (["peru"], ["perù", "Perú", None], ["perù"]),
        (["ohare", "trump"], ["O’Hare is shut", "Trump's visit"], ["o'hare", "trump"]),
        (["#mexico", "mexico"], ["#México", "@méxico https://a.org/méxico"], ["#méxico", "mexico"]),
        (["izmir", "yangin"], ["İzmir yangın"], ["izmir", "yangın"]),
        (["#حفرالباطن", "امطار"], ["أمطار #حفر_الباطن"], ["#حفر_الباطن", "أمطار"]),
        (["京暴", "暴雨", "北京", "地铁"], ["北京暴雨了", "今天北京暴雨", "北京地铁"], ["北京暴雨", "地铁"]),
        (["北京", "京暴", "暴雨"], ["北京暴雨", "北京", "北京", "暴雨", "暴雨"], ["北京暴雨"]),
        (["上海", "海啸"], ["上海", "上海", "海啸"], ["上海", "海啸"]),
        (["哈哈"], ["哈哈哈哈"], ["哈哈"]),
        ([], [], []),
    ],
)
def test_terms_are_spelt_as_most_texts_spell_them(terms, texts, expected):
    assert as_written(terms, texts) == expected
    assert as_written(terms, texts[::-1]) == expected


@pytest.mark.parametrize("text", ["Ärger über Łódź, l'incendie", "ёлка Київ", "बाढ़ आँधी", "زلزله‌ی شدید", "#São_João é"])
def test_every_term_of_a_text_is_found_in_it(text):
    tokens = tokenise(pl.Series([text]))
    terms = tokens.vocabulary.filter(tokens.kinds <= HASHTAG).to_list()
    assert as_written(terms, [text]) == text.lower().replace(",", "").split()
