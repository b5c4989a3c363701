"""The examples are model-written. All are posted on Tuesday 4 March 2025."""

from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

import groundswell as gs
from groundswell.text.languages import languages
from groundswell.text.plans.words import codes

NOON = datetime(2025, 3, 4, 12, tzinfo=UTC)
EXAMPLES = pl.read_csv(Path(__file__).with_name("examples.tsv"), separator="\t", quote_char=None)


def find(*texts, time=NOON, timezone="UTC", **columns):
    return gs.find_plans(pl.DataFrame({"id": range(len(texts)), "time": time, "text": texts, **columns}), timezone)


@pytest.mark.parametrize("language", EXAMPLES["language"].unique(maintain_order=True))
def test_each_example_gets_its_day_or_none(language):
    examples = EXAMPLES.filter(language=language)
    found = dict(
        find(*examples["text"].str.replace_all(r"\\n", "\n")).select("id", pl.col("date").dt.strftime("%m-%d")).rows()
    )
    assert [(text, found.get(id)) for id, (_, day, text) in enumerate(examples.rows()) if found.get(id) != day] == []


@pytest.mark.parametrize("code", codes())
def test_a_table_has_the_week_and_the_year(code):
    language = languages()[code]
    assert (len(language.plans.weekdays), len(language.tables.months)) == (7, 12)
    assert len(language.plans.short_weekdays) in (0, 7)
    assert code in EXAMPLES["language"]


def test_days_count_from_the_local_day_and_over_new_year():
    late = datetime(2025, 1, 1, 3, tzinfo=UTC)
    texts = "Protest tomorrow", "Protest on Jan 4", "The protest of Dec 28"
    assert find(*texts, time=late)["date"].to_list() == [date(2025, 1, 2), date(2025, 1, 4)]
    assert find(*texts, time=late, timezone="America/Lima")["date"].to_list() == [date(2025, 1, 1), date(2025, 1, 4)]


@pytest.mark.parametrize(
    ("text", "own", "place"),
    [
        ("Rally in Lansing tomorrow", "Michigan", ("Michigan", "Michigan", "Lansing")),
        ("Rally at the Capitol tomorrow", "Michigan", ("Michigan", "Michigan", None)),
        ("Rally in Springfield tomorrow", "Illinois", ("Illinois", "Illinois", "Springfield")),
        ("Protest against war with Iran tomorrow", "Austin", ("Austin", "Texas", "Austin")),
        ("Texas teachers strike tomorrow", "Austin", ("Austin", "Texas", "Austin")),
        ("Protest in Chicago tomorrow", "Michigan", (None, "Illinois", "Chicago")),
        ("Protest tomorrow", "Zone 7", ("Zone 7", None, None)),
        ("Marcha mañana en Guadalajara, Jalisco", None, ("Jalisco", "Jalisco", "Guadalajara")),
        ("Ato amanhã em Curitiba", None, ("Paraná", "Paraná", "Curitiba")),
        ("Protest tomorrow in solidarity with Gaza", None, (None, None, None)),
    ],
)
def test_the_place_is_the_named_one_or_else_the_posts_own(text, own, place):
    assert find(text, location=own).select("location", "state", "city").row(0) == place


def test_posts_about_one_day_and_place_share_a_gathering():
    posts = [
        ("Rally at the Capitol on Saturday", 1),
        ("Protest in Lansing on March 8", 1),
        ("Rally in Lansing tomorrow", 2),
        ("March against the bill in Detroit this Saturday", 3),
        ("Saturday: rally in Lansing", 1),
        ("Protest somewhere on Saturday", 4),  # the state now has two
    ]
    texts, numbers = zip(*posts, strict=True)
    times = [NOON.replace(minute=minute) for minute in range(len(posts))]
    assert tuple(find(*texts, time=times, location="Michigan")["gathering"]) == numbers


def test_frames_are_taken_as_they_come():
    posts = pl.DataFrame({"id": [7, 9], "time": NOON.replace(tzinfo=None), "text": ["Lunch?", "Strike tomorrow"]})
    assert gs.find_plans(posts.lazy())["id"].to_list() == [9]
    assert gs.find_plans(posts.drop("id"))["id"].to_list() == [None]
    for empty in (posts.head(1), posts.clear()):
        assert gs.find_plans(empty).equals(gs.find_plans(posts).clear())
    with pytest.raises(gs.InputError, match="no column 'text'"):
        gs.find_plans(posts.drop("text"))
    with pytest.raises(gs.InputError, match="not a time zone"):
        gs.find_plans(posts, timezone="Mars")
