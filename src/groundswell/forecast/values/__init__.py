"""Forecasts of values, as quantiles. `fitting` is the way in."""
