import polars as pl
import pytest

from groundswell.core.schema import ALERTS
from groundswell.detect.masking import mask_terms
from groundswell.text import tokenise
from groundswell.text.hosts import PROFILE_HOSTS
from groundswell.text.masking import for_display
from groundswell.text.topic_text import TOPIC_TABLE, keywords_of


def shown(text):
    return for_display(pl.Series([text]))[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail Ana.Paz+x_1@mail.example.org, now", "mail @ now"),
        ("josé_@example.org ana＠example.org ana [at] example.org ana(at)example.org", "@ @ @ @"),
        ("ana (at) example (dot) org, Bears [at] Lions", "@ dot org bears at lions"),
        ("请联系ana@example.org谢", "请 联 系 @ 谢"),
        ("ask Ana-Paz.bsky.social. Or (ana.substack.com/p/x)", "ask ana-paz.bsky.social or ana.substack.com/p/x"),
        ("m.Facebook.com/ana on x.com or bsky.social", "m.facebook.com/ana on x com or bsky social"),
        ("meet@5.30 or@7p.m. u.s.a. well-known (at home)", "meet 5 30 or 7p m u s a well known at home"),
    ],
)
def test_no_part_of_an_address_or_a_handle_is_a_word(text, expected):
    assert tokenise(pl.Series([text])).lists() == [expected.split()]


def test_every_listed_site_is_read_as_a_link():
    links = [f"{host}/ana" for host in PROFILE_HOSTS]
    assert tokenise(pl.Series(links)).lists() == [[link] for link in links]


@pytest.mark.parametrize(
    "number",
    [
        *("(202) 555-0143", "202-555-0143", "202.555.0143", "202 555 0143", "2025550143", "1-202-555-0143"),
        *("555-0143", "+1 (202) 555-0143", "+44 20 7946 0958", "020 7946 0958", "07700 900123", "06.39.98.12.34"),
        *("06 39 98 12 34", "030/23125123", "(11) 91234-5678", "55 1234 5678", "612 345 678", "98765 43210"),
        *("13800138000", "138 0013 8000", "0412-1234567"),
    ],
)
def test_phone_numbers_are_masked(number):
    assert shown(f"Trapped: {number}. Hurry") == "Trapped: [phone]. Hurry"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("call me at 5550143", "call me at [phone]"),
        ("on the 11@4:59 pm, @4:59 pm, @10 or @5.30", "on the 11@4:59 pm, @4:59 pm, @10 or @5.30"),
        ("@4ana: @123: @1.example.org @12_ @1-2-b", "@user: @user: @user @user @user"),
        ("电话13800138000，中山路12号", "电话[phone]，中山路[number]号"),
        ("by ana.bsky.social, https://ana.tumblr.com/post/1", "by [user].bsky.social, [user].tumblr.com"),
        ("ana@example.social or ana at example dot com", "[address] or [address]"),
        ("https://ana:secret@example.org/a", "example.org"),
        ("fire at 1420 N. Elm St. now", "fire at [number] N. Elm St. now"),
        ("221B Baker Street, 9 west 45th street", "[number] Baker Street, [number] west 45th street"),
        ("im at 12 elm street or 63 Ladera dr", "im at [number] elm street or [number] Ladera dr"),
        ("im at 8 van dyke street or 40 sea view road", "im at [number] van dyke street or [number] sea view road"),
        ("Calle Mayor 12, Rua das Flores, 1500 em", "Calle Mayor [number], Rua das Flores, [number] em"),
        ("12 rue de la Paix; Hauptstraße 5a", "[number] rue de la Paix; Hauptstraße [number]"),
        ("at 40.7128, -74.0060 or 40.71°N 74.01°W", "at [coordinates] or [coordinates]"),
        ("at 40°42'46\"N 74°00'22\"W or lat: 40.7128", "at [coordinates] or [coordinates]"),
    ],
)
def test_what_finds_a_person_is_masked(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "M6.4 quake at 10:42, 12.5 km deep. Call 911, 112 or 999",
        "On 2024-01-05 10:30, 05.01.2024 10:30 and 01/05/2024, as in 2017-2018 2019",
        "500-1000 homes, 1,250,000 people, 600 000 000 litres, $2500000000, open 0800-1700",
        "12 cars on Elm Street, 3 Hurt On Main Street, a 10 minute drive, a 4 lane road",
        "The 2400 block of Oak Avenue, I-35 Frontage Road, Route 9 East Road, 5 pm Main St",
        "Avenida 9 de Julio, Calle Mayor, 12 heridos, la calle desde las 12, via Twitter 3",
        "COVID-19 Dr. Oz, ZIP 10001, 3.5, 4.2 and 1.250, news at example.org",
    ],
)
def test_what_a_duty_officer_needs_is_kept(text):
    assert shown(text) == text


def test_a_number_at_the_cut_is_masked_first():
    assert shown("a" * 390 + " 202-555-0143 and so on").endswith(" [phone] …")


def test_terms_and_edges_from_an_older_version_are_masked():
    terms = ["flood", "ana.bsky.social", "bo.bsky.social", "0143", "tel2025550143", "i35", "news.example"]
    edges = [{"one": one, "other": "flood", "authors": 3} for one in ("10001", "ana.bsky.social", "0143")]
    rows = [{"terms": terms, "edges": edges, "detector": "default"}, {"terms": ["911"], "detector": "regional"}]
    masked = mask_terms(pl.DataFrame(rows, ALERTS))
    assert masked["terms"].to_list() == [["flood", "bsky.social", "i35", "news.example"], ["911"]]
    assert [edge["one"] for edge in masked["edges"][0]] == ["10001", "bsky.social"]


def test_keywords_from_an_older_version_are_masked():
    weights = {"fever": 9.0, "ana": 7.5, "paz84": 7.5, "gmail": 7.5, "#2025550143": 4.0, "cough": 3.0, "ache": 3.0}
    rows = [{"part": "keywords", "period": 1, "keyword": term, "count": weight} for term, weight in weights.items()]
    assert keywords_of(pl.DataFrame(rows, TOPIC_TABLE))["term"].to_list() == ["fever", "gmail", "cough", "ache"]
