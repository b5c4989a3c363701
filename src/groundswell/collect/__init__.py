"""Collects live posts into the inbox."""

from groundswell.collect.running import collect

__all__ = ["collect"]
