import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import groundswell as gs
from groundswell.core.kinds import SUBKINDS
from groundswell.text import tokenise
from groundswell.text.kinds import classify_tokens, count_languages, kinds_named_by, read
from groundswell.text.kinds.lexicon import compile_lexicon
from groundswell.text.languages import ContextWords, KindWords, Language

FRENCH = KindWords([], ["panne d'électricité", "pas de courant", "coupure d'eau"])
SMALL = compile_lexicon(
    {
        "ar": Language(
            ["في"], ["ال", "و"], {"flood": KindWords(["سيول", "فيضان* عارم"], ["مياه شرب", "فيضان", "فيضانا"])}
        ),
        "de": Language(["der", "im", "und"], [], {"fire": KindWords(["*großbrand"], ["brand"])}),
        "en": Language(
            ["the", "a", "in", "my"],
            kinds={
                "flood": KindWords(["floods"]),
                "storm": KindWords(["thunderstorm"], ["storm"]),
                "tornado": KindWords(["tornado"]),
                "fire": KindWords([], ["fire", "torch*"], ["flames", "smoke", "fire truck", "enchanted forest"]),
                "wildfire": KindWords(["wildfire*", "forest fire"]),
                "power": KindWords(["power cut"]),
            },
            context=ContextWords(["dead"], ["breaking"], ["fire sale", "bonfire"], ["movie"]),
        ),
        "fr": Language(
            ["le", "de"], ["l", "d"], {"fire": KindWords(["incendie"], ["feu", "brasier"]), "power": FRENCH}
        ),
        "zh": Language(["的"], [], {"earthquake": KindWords(["地震/余震"], ["楼...晃"])}),
    }
)


def judge(text, lexicon=SMALL):
    reading = read(tokenise(pl.Series([text])), lexicon)
    return [*SUBKINDS, None][reading.subkind[0]], float(reading.probability[0])


def as_regex(entry):
    """Matches within a text of single spaces, with a space at each end."""

    def slot(word):
        return r"(?:\w+,? ){0,3}" if word == "..." else "(?:" + word.replace("*", r"\w*").replace("/", "|") + ")"

    words = entry.split()
    ends = [",? " if following == "..." else " " for following in words[1:]] + ["[,.]? "]
    return " " + "".join(slot(word) + end * (word != "...") for word, end in zip(words, ends, strict=True))


def test_entries_match_where_a_regular_expression_does():
    draw = random.Random(0)

    def word():
        return re.sub(r"(.)\1\1", r"\1", "".join(draw.choices("abд", k=draw.randint(1, 3))))  # never stretched

    def pattern():
        return draw.choice(["", "", "*"]) + word() + draw.choice(["", "", "*"])

    texts = [
        " ".join(word() + draw.choice([*[""] * 10, ",", "."]) for _ in range(draw.randint(0, 12))) for _ in range(300)
    ]
    tokens, matched = tokenise(pl.Series(texts)), []
    for _ in range(120):
        slots = ["/".join(pattern() for _ in range(draw.randint(1, 4))) for _ in range(draw.randint(1, 4))]
        if len(slots) > 1 and draw.random() < 0.6:
            slots.insert(draw.randint(1, len(slots) - 1), "...")
        entry = " ".join(slots)
        lexicon = compile_lexicon({"en": Language([word()], kinds={"fire": KindWords([entry])})})
        expected = [bool(re.search(as_regex(entry), f" {text} ")) for text in texts]
        assert (read(tokens, lexicon).subkind >= 0).tolist() == expected, entry
        matched += expected
    assert 0.1 < np.mean(matched) < 0.9


@pytest.mark.parametrize(
    ("text", "subkind"),
    [
        ("forest fire", "wildfire"),
        ("fire sale", None),
        ("enchanted forest fire", "wildfire"),
        ("a fire. Sale cancelled", "fire"),
        ("thunderstorm and a tornado", "tornado"),
        ("power cut in the storm", "storm"),
        ("https://a.org/fire @fire", None),
        *[(tag, "flood") for tag in ("#floods", "#qldfloods", "#FloodsUpdate", "#floods2031", "#والسيول_في_جده")],
        *[(tag, "wildfire") for tag in ("#CAwildfire", "#forestfire", "#forest_fire", "#forest #fire")],
        *[(tag, "fire") for tag in ("#ridgefire", "#FireUpdate")],
        *[
            (tag, None)
            for tag in (
                "#bonfire",
                "#bigbonfire",
                "#firebase",
                "#FireSale",
                "#holysmoke",
                "#afire",
                "im der #markenbrand",
            )
        ],
        ("Brand im Keller", "fire"),
        ("my brand in the shop", None),
        ("the Lagergroßbrand in my street", "fire"),
        ("le début de l'incendie", "fire"),
        ("the dincendie in my street", None),
        ("the السيول in my street", "flood"),
        ("مياه الشرب", "flood"),
        ("تسيول", None),
        *[(tag, "flood") for tag in ("#فيضان_النهر", "#فيضان_الوادي_اليوم")],
        *[(f"le {text}", "power") for text in ("panne d'électricité", "panne d'electricite", "coupure d' eau")],
        *[(tag, "power") for tag in ("#pasdecourant", "#PasDeCourant", "#pasdecourantici")],
        ("le #grandbrasierici", "fire"),
        ("le #feuilles", None),
        *[(text, "flood") for text in ("floooods", "floodsss", "السيووووول")],
        *[(text, "fire") for text in ("fiiire", "torched")],
        *[(text, None) for text in ("fiire", "le torchon de Paul")],
        *[(text, "earthquake") for text in ("又有余震了", "#四川地震#", "楼一直都在晃")],
        *[(text, None) for text in ("地。震", "楼下有一个人在晃")],
    ],
)
def test_the_subkind(text, subkind):
    assert judge(text)[0] == subkind


def test_probabilities_are_graded():
    padding = " word" * 150
    ranges = {
        "tornado, two dead": (0.93, 1),
        "breaking: tornado": (0.93, 1),
        "tornado": (0.75, 0.85),
        "fire": (0.55, 0.6),
        "flames and smoke": (0.5, 0.6),
        "flames, two dead": (0.5, 0.6),
        "flames": (0.15, 0.25),
        "fire truck": (0.15, 0.25),
        "flames flames flames": (0.15, 0.35),
        "two dead": (0.2, 0.45),
        "dead " * 300: (0, 0.45),
        "tornado movie": (0.3, 0.49),
        "tornado" + padding: (0.6, 0.75),
        padding + " tornado": (0.1, 0.45),
        "flames" + padding + " dead": (0, 0.2),
        "breaking": (0, 0),
    }
    assert {text: judge(text) for text, (low, high) in ranges.items() if not low <= judge(text)[1] <= high} == {}
    assert judge("two dead")[0] is None
    assert judge("flames")[0] == "fire"


def test_a_result_depends_on_its_text_alone():
    files = sorted(Path(__file__).with_name("examples").glob("*.tsv"))
    texts = [line.split("\t")[1] for file in files for line in file.read_text(encoding="utf-8").splitlines()[1::9]]
    texts += ["#FireBase", "#firebase", "#" + "fire_" * 100, "#" + "地震" * 100, "fire " * 2000]
    alone = [classify_tokens(tokenise(pl.Series([text]))) for text in texts]
    for together, apart in zip(classify_tokens(tokenise(pl.Series(texts))), zip(*alone, strict=True), strict=True):
        assert together.tolist() == np.concatenate(apart).tolist()


@pytest.mark.parametrize("column", [list, tuple, iter, pl.Series, pd.Series, lambda texts: np.array(texts, object)])
def test_classify_takes_any_column_with_missing_texts(column):
    result = gs.classify(column(["Earthquake!", None, "", "so much snow"]))
    assert result.schema == {"kind": pl.String, "probability": pl.Float32}
    assert result["kind"].to_list() == ["earthquake", "other", "other", "other"]
    assert (result["probability"] > 0).to_list() == [True, False, False, True]


def test_classify_takes_no_texts_and_half_an_emoji():
    assert gs.classify([]).shape == (0, 2)
    assert gs.classify(["Earthquake \ud83d"])["kind"].to_list() == ["earthquake"]


@pytest.mark.parametrize("wrong", ["one text", None, [1], pl.Series([1]), pl.DataFrame({"text": ["fire"]})])
def test_classify_refuses_what_is_no_column_of_texts(wrong):
    with pytest.raises(gs.InputError, match="classify takes"):
        gs.classify(wrong)


def test_the_kinds_that_a_phrase_names():
    assert kinds_named_by("Coronavirus") == kinds_named_by("#covid19") == {"disease"}
    assert kinds_named_by("shots fired") == {"violence"}
    assert "storm" in kinds_named_by("snow")
    assert not any(map(kinds_named_by, ["marathon", "marathon fire", "fire sale", "injured", ""]))


def test_languages_are_counted_by_text():
    counts = count_languages(tokenise(pl.Series(["what is this", "no sé qué pasa con ellos", "pero hay algo", "xyz"])))
    assert (counts["en"], counts["es"], counts["ru"]) == (1, 2, 0)
