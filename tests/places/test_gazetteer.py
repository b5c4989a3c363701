import hashlib
import json
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from groundswell.places import Locator
from groundswell.places.gazetteer import DATA, gazetteer, positions, read_table
from groundswell.places.labels import senses
from groundswell.places.lookup import LANGUAGES, STATE, prefix_keys
from groundswell.places.once import once
from groundswell.text import tokenise

ADDED_NAMES = Path(__file__).parents[2] / "scripts/gazetteer/added_names.toml"
REBUILD = "The gazetteer is out of date. Run: uv run --group gazetteer python -m scripts.gazetteer"


def keys_of(names):
    tokens = tokenise(pl.Series(names))
    return prefix_keys(tokens)[tokens.offsets[1:] - 1]


@pytest.mark.parametrize("level", ["city", "state", "country"])
def test_labels_are_unique_and_lead_back_to_their_places(level):
    world = gazetteer()
    ids = (
        np.unique(world.at_level(level, np.arange(world.places.height)))[1:]
        if level != "country"
        else np.unique(world.country[:-1])
    )
    labels = world.column("label", ids)
    assert labels.null_count() == 0 and labels.is_unique().all()
    some = ids[:: max(1, len(ids) // 300)]
    labels = world.column("label", some)
    assert Locator(level).describe(labels).drop("location", "county").equals(world.described(some))
    assert Locator(level).match(labels, []).to_list() == labels.to_list()


def test_a_states_iso_code_begins_with_that_of_its_country():
    places = gazetteer().places
    states = places.filter(pl.col("code").is_not_null(), kind=STATE)
    assert states.height > 3000
    assert states["code"].str.head(2).to_list() == places["code"].gather(states["country"]).to_list()


def test_every_added_name_leads_to_its_place():
    places = gazetteer().places
    town = pl.col("code").gather(pl.col("country")) + " " + pl.col("name")
    called = places.select(pl.when(pl.col("kind") > STATE).then(town).otherwise("code")).to_series()
    tables = tomllib.loads(ADDED_NAMES.read_text(encoding="utf-8")).values()
    added = [(place, name) for table in tables for place, names in table.items() for name in names.split(", ")]
    found = senses(name for _, name in added)
    lost = [
        pair for pair, options in zip(added, found, strict=True) if pair[0] not in (called[s.place] for s in options)
    ]
    assert len(added) > 300 and not lost, REBUILD


def test_the_tokeniser_gives_the_keys_that_the_gazetteer_was_built_with():
    samples = read_table("samples")
    assert samples.height > 4000
    assert samples.filter(pl.col("key") != keys_of(samples["name"])).is_empty(), REBUILD
    assert (positions(gazetteer().keys, samples["key"].to_numpy()) >= 0).mean() > 0.99  # a few aliases are dropped


@pytest.mark.parametrize(
    ("word", "language"), [("the", "en"), ("não", "pt"), ("und", "de"), ("في", "ar"), ("что", "ru")]
)
def test_an_everyday_word_is_most_frequent_in_its_language(word, language):
    world = gazetteer()
    (row,) = positions(world.word_keys, keys_of([word]))
    assert row >= 0 and LANGUAGES[world.zipf[row].argmax()] == language, REBUILD


def test_the_record_describes_the_files():
    """Caches notice a new gazetteer by this record, since they read only the ends of large files."""
    record = json.loads((DATA / "version.json").read_text())
    checksums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in DATA.glob("*.parquet")}
    assert record["sha256"] == checksums, REBUILD
    assert tuple(record["languages"]) == LANGUAGES, REBUILD
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 25e6


def test_every_table_is_credited():
    credits = (DATA / "CREDITS.md").read_text(encoding="utf-8")
    for path in DATA.glob("*.parquet"):
        assert f"`{path.stem}" in credits
        assert "See CREDITS.md" in pl.read_parquet_metadata(path)["credit"]


@pytest.mark.parametrize("label", ["Kano State", "State of Kano", "estado do Kano", "Provincia de Kano", "city Kano"])
def test_a_word_for_a_division_is_dropped_from_a_label(label):
    assert Locator("state").match([label], []).to_list() == ["Kano"]


def test_threads_share_one_result():
    made = once(lambda: list(range(100_000)))
    with ThreadPoolExecutor(4) as pool:
        assert len({id(result) for result in pool.map(lambda _: made(), range(8))}) == 1
