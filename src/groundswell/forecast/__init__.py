"""Forecasting methods, on arrays."""
