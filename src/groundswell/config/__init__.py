"""The settings of a workspace."""

from groundswell.config.loading import FILE_NAME, load_settings, validate
from groundswell.config.settings import Settings

__all__ = ["FILE_NAME", "Settings", "load_settings", "validate"]
