"""`gs.classify` beside a plain keyword list: the kind of real crisis tweets, ordinary posts flagged, and pace."""

import argparse
import re
import sys

import polars as pl
from common import DATA, measure, show

import groundswell as gs
from groundswell.core.kinds import HAZARDS, OTHER
from groundswell.text.languages import languages

# The crises do not tell these kinds apart: a storm brings floods, and a blast may be an attack or an accident.
FAMILIES = {"flood": "storm", "explosion": "accident", "violence": "accident"}
# The crises whose tweets were read while the method and the lists were written.
READ = (
    *("2012_Costa_Rica_earthquake", "2012_Italy_earthquakes", "2012_Philipinnes_floods", "2012_Typhoon_Pablo"),
    *("2013_Alberta_floods", "2013_Australia_bushfire", "2013_Glasgow_helicopter_crash", "2013_LA_airport_shootings"),
    *("2013_Savar_building_collapse", "2013_Spain_train_crash", "2013_West_Texas_explosion", "covid_2019"),
    "hafr_albatin_floods_2019",
)


def keyword_list():
    """The baseline: the kind of a text's first starter keyword of any language, by one regular expression."""
    kind_of = {
        word.lower(): kind
        for language in languages().values()
        for kind in HAZARDS
        for word in language.starters[kind]["keywords"]
    }
    pattern = rf"\b({'|'.join(map(re.escape, sorted(kind_of, key=len, reverse=True)))})\b"
    return lambda texts: texts.str.to_lowercase().str.extract(pattern).replace_strict(kind_of, default=OTHER)


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not DATA:
        sys.exit("Set GROUNDSWELL_DATA to the folder of the evaluation data.")
    methods = {"gs.classify": lambda texts: gs.classify(texts)["kind"], "keyword list": keyword_list()}
    crises = pl.read_parquet(DATA / "crises/posts.parquet")
    truth = crises["kind"].replace(FAMILIES)
    right = {name: method(crises["text"]).replace(FAMILIES) == truth for name, method in methods.items()}
    by_crisis = crises.with_columns(**right).group_by("language", "event").agg(pl.mean(*methods))
    by_crisis = by_crisis.with_columns(read=pl.col("event").is_in(READ)).sort("language", "event")
    show("Share of tweets with the right kind", by_crisis.iter_rows(named=True))
    group = pl.when(pl.col("language").is_in(["en", "ar"])).then("language").otherwise(pl.lit("other"))
    for keys in ([group], [group, "read"]):
        means = by_crisis.group_by(keys).agg(pl.len().alias("crises"), pl.mean(*methods))
        show("Mean over crises", means.sort(means.columns).iter_rows(named=True))

    ordinary, rows = pl.read_parquet(DATA / "reddit-2013/posts.parquet")["text"].str.slice(0, 280), []
    for texts in (ordinary.head(1000), ordinary):
        for name, method in methods.items():
            seconds, kinds = min((measure(lambda: method(texts)) for _ in range(3)), key=lambda run: run[0])  # noqa: B023
            flagged = f"{(kinds != OTHER).mean():.1%}"
            rows.append(
                {"method": name, "posts": len(texts), "flagged": flagged, "posts a second": len(texts) / seconds}
            )
    show("Ordinary Reddit posts, cut to 280 characters", rows)


if __name__ == "__main__":
    main()
