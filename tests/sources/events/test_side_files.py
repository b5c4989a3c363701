from datetime import UTC, date, datetime

import pytest

from groundswell import InputError
from groundswell.sources.events import kind_of, read_counts, read_keywords, read_neighbours

COUNTS = "location,date,keyword,count"


def test_counts_skip_and_report_bad_rows(file):
    said, rows = [], ['007,2020-03-01,null,"1,234"', "007,2020-03-02,flu,2", "007,2020-03-03,flu,-1"]
    counts = read_counts(file(COUNTS, *rows), warn=said.append)
    assert counts.drop("last_date").rows() == [
        ("007", date(2020, 3, 1), "null", 1234),
        ("007", date(2020, 3, 2), "flu", 2),
    ]
    assert "line 4: count '-1'" in said[0]


def test_normalised_counts_keep_their_decimals(file):
    assert read_counts(file(COUNTS, "a,2020-03-01,flu,1.125", "a,2020-03-02,flu,0.5"))["count"].to_list() == [
        1.125,
        0.5,
    ]


def test_hourly_counts_have_times(file):
    counts = read_counts(file(COUNTS, "a,2020-03-01T00:00Z,flu,1", "a,2020-03-01T01:00Z,flu,1"))
    assert counts["date"].to_list() == [datetime(2020, 3, 1, hour, tzinfo=UTC) for hour in (0, 1)]


def test_all_missing_columns_are_named(file):
    with pytest.raises(InputError, match="no column 'keyword' or 'count'"):
        read_counts(file("location,date", "a,2020-03-01"))


def test_neighbours_are_mutual(file):
    assert read_neighbours(file("Location,Neighbor", "b,a", "a,a", "island,")).rows() == [
        ("a", "b", False),
        ("b", "a", False),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ("# symptoms", "flu", "", " sore throat ", "#gripe", "flu"),
        ("Keyword,Note", "flu,a", "sore throat,b", "#gripe,c"),
        ("keyword", "flu", "sore throat", "#gripe"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_keywords(file, lines, encoding):
    assert read_keywords(file(*lines, encoding=encoding)) == ["flu", "sore throat", "#gripe"]


def test_keywords_in_an_unknown_encoding_are_refused(file):
    with pytest.raises(InputError, match="encoding"):
        read_keywords(file("niño", encoding="cp1252"))


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        (COUNTS, "counts"),
        ("location,date,type", "events"),
        ("STATENAME,ACTIVITY LEVEL,WEEKEND", "events"),
        ("location,neighbour", "neighbours"),
        ("id,time,text,location", None),
        ("", None),
    ],
)
def test_files_are_told_by_their_headers(file, header, kind):
    assert kind_of(file(header)) == kind
