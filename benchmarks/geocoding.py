"""Geocoding: profiles beside Carmen, posts beside a plain look-up of names, the names in tweets, and the crowd.

The cases in geocoding_cases.tsv are model-written and model-labelled. Carmen is optional: `pip install carmen`.
With GROUNDSWELL_DATA, real profiles, Reddit posts and the tweets of IDRISI are used too.
"""

import argparse
import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from common import DATA, measure, show

import groundswell as gs
from groundswell.core import schema
from groundswell.places import Locator
from groundswell.places.crowd import Crowd
from groundswell.places.gazetteer import gazetteer
from groundswell.places.lookup import EARTH_RADIUS_KM, STATE, TOWN, unit_vectors
from groundswell.text import tokenise

CASES = pl.read_csv(Path(__file__).with_name("geocoding_cases.tsv"), separator="\t", quote_char=None)
NOT_AREAS = ("Human-made Point-of-Interest", "Natural Point-of-Interest", "Road/street", "Other locations", "Continent")
Geocoder = Callable[[pl.Series], pl.DataFrame]


def carmen(file: str) -> Geocoder:
    """Carmen's profile resolver, on one of its gazetteers."""
    import carmen

    with warnings.catch_warnings(action="ignore"):
        resolver = carmen.get_resolver(order=["profile"])
        resolver.load_locations(str(Path(carmen.__file__).parent / "data" / file))

    def geocode(profiles: pl.Series) -> pl.DataFrame:
        found = (resolver.resolve_tweet({"user": {"location": profile}}) for profile in profiles)
        rows = [(hit[1].country, hit[1].state) if hit else (None, None) for hit in found]
        return pl.DataFrame(rows, {"country": pl.String, "state": pl.String}, orient="row")

    return geocode


def in_our_names(found: pl.DataFrame) -> pl.DataFrame:
    """Carmen's answers, spelt as the labels are."""
    found = found.with_columns(pl.all().replace("", None))
    nations = Locator("country")
    states = Locator("state").match(found.with_columns(location="state"), [])
    return pl.DataFrame(
        {
            "country": nations.describe(nations.match(found["country"], []).fill_null(""))["country"],
            "state": Locator("state").describe(states.fill_null(""))["state"],
        }
    )


def scores(found: pl.DataFrame, truth: pl.DataFrame) -> dict[str, str]:
    """An answer is right if it has the true country, and no other state than the true one."""
    placed = found["country"].is_not_null()
    right = (found["country"] == truth["country"]).fill_null(False) & (found["state"] == truth["state"]).fill_null(True)
    return {
        "places found": f"{(placed & truth['country'].is_not_null()).sum()} of {truth['country'].count()}",
        "true state": f"{(right & (found['state'] == truth['state'])).sum()} of {truth['state'].count()}",
        "answers right": f"{right.sum() / placed.sum():.1%}",
    }


def rate(geocode: Geocoder, texts: pl.Series) -> str:
    geocode(texts.head(100))
    return f"{len(texts) / measure(lambda: geocode(texts))[0]:,.0f}"


def compare_profiles(size: int) -> None:
    cases = CASES.filter(kind="profile")
    files = sorted((DATA / "formats/posts").glob("twitter*")) if DATA else []
    real = pl.concat([cases["text"].clear(), *(gs.read_posts(file)["profile_location"] for file in files)])
    real = real.drop_nulls().unique().sort()
    tools: dict[str, Geocoder] = {"groundswell": gs.geocode}
    if find_spec("carmen"):
        tools["Carmen, original gazetteer"] = carmen("locations.json")
        tools["Carmen, largest gazetteer"] = carmen("geonames_locations_combined.json")
    quality, speed = [], []
    for name, geocode in tools.items():
        found = geocode(cases["text"]) if name == "groundswell" else in_our_names(geocode(cases["text"]))
        placed = geocode(real)["country"].replace("", None).count()
        quality.append({"tool": name, **scores(found, cases), "real profiles placed": f"{placed} of {len(real)}"})
        for count in (size, 10 * size):
            streams = {"Zipf": profile_stream(count, zipf=True), "all distinct": profile_stream(count, zipf=False)}
            speed.append({"tool": name, "profiles": count, **{k: rate(geocode, v) for k, v in streams.items()}})
    show("Profiles", quality)
    show("Profiles a second", speed)


def cities() -> pl.DataFrame:
    """The `name`, `state` and `country` of the towns of 15,000 people or more, from the largest down."""
    world = gazetteer()
    towns = world.places.filter(pl.col("population") >= 15_000, kind=TOWN)
    return towns.select("name", **{area: world.column("name", towns[area].to_numpy()) for area in ("state", "country")})


def profile_stream(size: int, zipf: bool) -> pl.Series:
    """Cities with their countries. In real streams they repeat, by Zipf's law; the worst case is that none does."""
    names = cities().select(pl.format("{}, {}", "name", "country")).to_series()
    chances = 1 / np.arange(1, len(names) + 1)
    drawn = names.gather(np.random.default_rng(0).choice(len(names), size, p=chances / chances.sum()))
    return drawn if zipf else drawn + " | " + pl.int_range(size, eager=True).cast(pl.String)


def plain_lookup() -> Geocoder:
    """The baseline: the state of the first capitalised name of a US state or city."""
    world = gazetteer()
    states = world.places.filter(kind=STATE, country=world.country_of_code["US"])["name"]
    towns = cities().filter(country="United States").reverse()  # so that the largest of a name is kept
    names = dict(towns.select("name", "state").rows()) | {name: name for name in states}
    capitalised = re.compile(r"\b(?=(([A-Z]\w+)(?: [A-Z]\w+)?))")

    def first(text: str) -> str | None:
        hits = (names.get(match[1]) or names.get(match[2]) for match in capitalised.finditer(text))
        return next(filter(None, hits), None)

    return lambda texts: pl.DataFrame({"state": [first(text) for text in texts]}, {"state": pl.String})


def compare_posts(size: int) -> None:
    cases = CASES.filter(kind="text")
    show("Written posts in seven languages, no countries set", [scores(gs.geocode(cases["text"], "text"), cases)])
    posts = pl.read_parquet(DATA / "reddit/posts.parquet") if DATA else cases
    tools = {
        "groundswell, countries=US": partial(gs.geocode, kind="text", countries=["US"]),
        "groundswell, worldwide": partial(gs.geocode, kind="text"),
        "plain look-up": plain_lookup(),
    }
    rows = []
    for count in (size, 10 * size):
        sample = posts.sample(count, with_replacement=count > posts.height, seed=1)
        for name, geocode in tools.items():
            states = geocode(sample["text"])["state"]
            rows.append(
                {
                    "tool": name,
                    "posts": count,
                    "located": f"{states.is_not_null().mean():.1%}",
                    "right state": f"{(states == sample['state']).mean() or 0:.1%}",
                    "posts a second": rate(geocode, sample["text"]),
                }
            )
    show("Reddit posts" if DATA else "The written posts, repeated", rows)


def is_near(found: dict, marked: dict) -> bool:
    """Within 161 km, the usual measure. A state may be 500 km off, and a country must be the one marked."""
    if not (found["state"] or found["city"]):
        return (marked["kind"], marked["country"]) == ("Country", found["country"])
    one, other = unit_vectors(*(np.array([found[axis], marked[axis]], float) for axis in ("latitude", "longitude")))
    return np.linalg.norm(one - other) * EARTH_RADIUS_KM <= (161 if found["city"] or found["county"] else 500)


def tally_names(text: str, found: list[dict], marked: list[dict]) -> Counter[str]:
    """A found name matches a marked one if either holds the other. Streets, buildings and the like do not count."""
    marked = sorted(marked, key=lambda name: name["kind"] in NOT_AREAS)
    spellings = [re.sub(r"[\W_]", "", name["phrase"].casefold()) for name in marked]
    tally, free = Counter(marked=sum(name["kind"] not in NOT_AREAS for name in marked)), list(range(len(marked)))
    for name in found:
        spelt = re.sub(r"[\W_]", "", text[name["start"] : name["end"]].casefold())
        same = [at for at in free if spelt in spellings[at] or spellings[at] in spelt]
        if not same:
            tally.update(unmarked=1, in_hashtags=bool(re.search(r"#\w*$", text[: name["start"]])))
            continue
        free.remove(same[0])
        if (truth := marked[same[0]])["kind"] not in NOT_AREAS:
            tally.update(matched=1, located=truth["latitude"] is not None, near=bool(is_near(name, truth)))
    return tally


def score_names() -> None:
    """Every second event of each language was in view during development, and the others were not."""
    posts = pl.read_parquet(DATA / "toponyms/posts.parquet")
    marked = pl.read_parquet(DATA / "toponyms/places.parquet").rows_by_key("row", named=True)
    posts = posts.with_columns(seen=pl.col("event").rank("dense").over("language") % 2 == 1)
    rows = []
    for (language, seen), part in posts.sort("language", "seen").group_by("language", "seen", maintain_order=True):
        found, total = gs.find_places(part["text"]).rows_by_key("row", named=True), Counter[str]()
        for at, (row, text) in enumerate(part.select("row", "text").rows()):
            total.update(tally_names(text, found.get(at, []), marked.get(row, [])))
        given = total["matched"] + total["unmarked"]
        rows.append(
            {
                "language": language,
                "events": "seen" if seen else "unseen",
                "tweets": part.height,
                "precision": f"{total['matched'] / given:.2f}",
                "recall": f"{total['matched'] / total['marked']:.2f}",
                "F1": f"{2 * total['matched'] / (given + total['marked']):.2f}",
                "placed rightly": f"{total['near'] / total['located']:.0%}",
                "unmarked in hashtags": f"{total['in_hashtags'] / total['unmarked']:.0%}",
                "posts a second": rate(gs.find_places, part["text"]),
            }
        )
    show("Names in tweets", rows)


def score_crowd() -> None:
    """Reddit posts, day by day. Some keep their subreddit, and the rest are placed by their text and scored."""
    posts = pl.read_parquet(DATA / "reddit/posts.parquet")
    days, tokens = posts["time"].dt.date().to_physical().to_numpy(), tokenise(posts["text"])
    locator = Locator("state", ["US"], {name: name for name in posts["location"].unique()})
    # An author counts as another person on each day, as in a run.
    authors = posts.select(
        pl.when(pl.col("author").is_not_null()).then(pl.struct("author", pl.Series("day", days)).hash())
    ).to_series()
    rows = []
    for share in (0.0, 0.5):
        known = pl.Series(np.random.default_rng(0).random(posts.height) < share)
        given = schema.conform(
            posts.select("text", author=authors, community=pl.when(known).then("location")), schema.STORED_POSTS
        )
        crowds = {"alone": Crowd(settled=pl.DataFrame()), "with the crowd": Crowd(days)}
        for name, crowd in crowds.items():
            placed = locator.place(given, tokens, crowd).with_columns(truth=posts["state"]).filter(~known)
            located = placed.drop_nulls("location").with_columns(right=pl.col("state") == pl.col("truth"))
            followed = located.filter(placed_by="crowd")["right"]
            rows.append(
                {
                    "with a subreddit": f"{share:.0%}",
                    "placed": name,
                    "located": f"{located.height / placed.height:.1%}",
                    "right state": f"{located['right'].mean():.1%}",
                    "followed": len(followed),
                    "of them right": f"{followed.mean():.0%}" if len(followed) else "",
                }
            )
    show("The crowd", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20_000, help="texts in the small run; the other has ten times more")
    parser.add_argument("--large", action="store_const", dest="size", const=200_000, help="the same as --size 200000")
    size = parser.parse_args().size
    compare_profiles(size)
    compare_posts(size)
    if DATA:
        score_names()
        score_crowd()


if __name__ == "__main__":
    main()
