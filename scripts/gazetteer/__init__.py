"""Builds the gazetteer that groundswell ships. From the repository's root:

    uv run --group gazetteer python -m scripts.gazetteer

`sources` reads the places, `hierarchy` relates and labels them, `words` reads word frequencies, `names` indexes every
name, `fips` numbers the US counties, and `borders` finds neighbours. `groundswell.places.gazetteer` describes the
tables that they make. `outlines` is run apart, and seldom.

`names` draws on `translations`, `ranks` and `arabic`, and needs Debian's package unicode-cldr-core.

No benchmark chose the constants here one by one. They were set by judgement, with the results of
benchmarks/geocoding.py in view.
"""
