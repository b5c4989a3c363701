import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import groundswell as gs
from groundswell.places import mentions


def found(text, countries=None):
    """Each name as written, with the smallest place that holds it."""
    rows = gs.find_places([text], countries).rows(named=True)
    return [(text[r["start"] : r["end"]], r["city"] or r["county"] or r["state"] or r["country"]) for r in rows]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("🌧️ From Lagos to São Paulo, then Peru", [("Lagos", "Lagos"), ("São Paulo", "São Paulo"), ("Peru", "PE")]),
        ("Hail in Paris, TX", [("Paris", "Paris"), ("TX", "Texas")]),
        ("Denver's airport is shut", [("Denver", "Denver")]),
        ("Lluvia en Quere\u0301taro", [("Quere\u0301taro", "Querétaro")]),
        ("A fire in Brooklyn", [("Brooklyn", "New York City")]),
        ("Smoke over Sardinia and the Bay Area", [("Sardinia", "Sardegna"), ("Bay Area", "California")]),
        ("Surf warning for Maui", [("Maui", "Maui County")]),
        ("Gaza, Napa and Ferguson", [("Gaza", "Gaza"), ("Napa", "Napa"), ("Ferguson", "Ferguson")]),
        ("Roads shut in Harris County", [("Harris County", "Harris County")]),
    ],
)
def test_every_name_has_its_span_and_place(text, names):
    assert found(text) == names


@pytest.mark.parametrize(
    ("text", "name", "place"),
    [
        ("#FergusonOctober", "Ferguson", "Ferguson"),
        ("#PrayForNewOrleans", "NewOrleans", "New Orleans"),
        ("#prayforhouston", "houston", "Houston"),
        ("#NYCFlood2021", "NYC", "New York City"),
        ("#lluvias_en_bogotá", "bogotá", "Bogotá"),
        ("#McAllen", "McAllen", "McAllen"),
        ("#سيول_الكويت", "الكويت", "KW"),
        ("#郑州暴雨#", "郑州", "Zhengzhou"),
    ],
)
def test_names_are_read_inside_hashtags(text, name, place):
    assert found(text) == [(name, place)]


@pytest.mark.parametrize(
    ("text", "name", "place"),
    [
        ("Hochwasser in Köln", "Köln", "Köln"),
        ("Brand in Eindhoven", "Eindhoven", "Eindhoven"),
        ("Incendie près d'Avignon", "Avignon", "Avignon"),
        ("Alluvione nell'Umbria", "Umbria", "Umbria"),
        ("Pożar w Warszawie", "Warszawie", "Warsaw"),
        ("Powódź we Wrocławiu", "Wrocławiu", "Wrocław"),
        ("Паводок в Оренбурге", "Оренбурге", "Orenburg"),
        ("Снег в Нижнем Новгороде", "Нижнем Новгороде", "Nizhniy Novgorod"),
        ("Пожары в Тверской области", "Тверской области", "Tverskaya oblast'"),
        ("Вибухи у Харкові", "Харкові", "Kharkiv"),
        ("İzmir'de deprem oldu", "İzmir", "İzmir"),
        ("malatyada çok büyük deprem oldu", "malatya", "Malatya"),
        ("انفجار قوي ببغداد", "بغداد", "Baghdad"),
        ("وصلت المساعدات للسودان", "سودان", "SD"),
        ("زلزله در کرمانشاه", "کرمانشاه", "Kermanshah"),
        ("पटना में बाढ़", "पटना", "Patna"),
        ("Banjir di Bekasi", "Bekasi", "Bekasi"),
        ("Baha sa Tacloban ngayon", "Tacloban", "Tacloban"),
        ("Mafuriko makubwa mjini Kisumu", "Kisumu", "Kisumu"),
        ("四川发生地震", "四川", "Sichuan Sheng"),
        ("成都市发生地震", "成都市", "Chengdu"),
        ("輪島で地震", "輪島", "Wajima"),
        ("石川県で地震がありました", "石川県", "Ishikawa"),
        ("포항에서 지진이 났다", "포항", "Pohang"),
    ],
)
def test_names_are_read_in_each_language_with_their_affixes(text, name, place):
    assert found(text) == [(name, place)]


@pytest.mark.parametrize(
    "text",
    [
        "A normal day of reading on my mobile",
        "Michael Jordan and Paris Hilton met Mr Jackson",
        "The Boston Celtics won, and Texans cheered",
        "soul food and chili from the deli",
        "Central heating is out on the northern side",
        "Hurricane Florence is coming",
        "The parade was on Michigan Avenue",
        "#MondayMotivation #throwbackthursday #_ #2020",
        "see @chicago and https://boston.example/denver",
        "我早餐吃了三明治",
        "タイムセールです",
    ],
)
def test_people_teams_and_words_are_no_places(text):
    assert found(text) == []


def test_a_longer_hashtag_counts_only_for_a_place_that_the_text_lacks():
    text = "#LimaQuake in Lima, yes Lima! #Lima #PrayForQuito #QuitoStrong"
    assert gs.find_places([text])["start"].to_list() == [14, 24, 31, 44]


def test_places_outside_the_countries_are_left_out():
    assert gs.find_places(["From Toronto to Birmingham"], "US")["state"].to_list() == ["Alabama"]


def test_rows_count_every_text():
    places = gs.find_places([None, "Oslo", "", "Lima or Quito"])
    assert places["row"].to_list() == [1, 3, 3]
    assert gs.find_places([]).schema == gs.find_places([None]).schema == places.schema
    assert places.columns == ["row", "start", "end", "country", "state", "county", "city", "latitude", "longitude"]


WORDS = [
    "in",
    "Ohio",
    ",",
    "#",
    "_",
    "#_",
    "New",
    "York",
    "#PrayForLima",
    "#prayforlima",
    "d'Oslo",
    "в Москве",
    "東京",
    "é",
    "\0",
]
TEXTS = st.lists(
    st.lists(st.sampled_from([*WORDS, " ", " "]) | st.text(max_size=3), max_size=10).map("".join),
    min_size=1,
    max_size=6,
)


@given(texts=TEXTS)
def test_a_text_does_not_depend_on_the_others_and_its_spans_lie_apart(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mentions, "_PIECE", 3)
        together = gs.find_places(texts)
    for row, text in enumerate(texts):
        own = together.filter(pl.col("row") == row).drop("row")
        assert own.equals(gs.find_places([text]).drop("row"))
        bounds = [0, *(at for span in own.select("start", "end").rows() for at in span), len(text)]
        assert bounds == sorted(bounds) and (own["start"] < own["end"]).all()
