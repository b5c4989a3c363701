"""The report. `page.render` lays it out; only that module imports Jinja."""

from groundswell.report.opening import headlines

__all__ = ["headlines"]
