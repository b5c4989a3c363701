"""Announced gatherings in texts, found by the `[plans]` tables of the language files."""
