"""How much a page may hold, so that it can be mailed. The CSV files hold the rest."""

from dataclasses import astuple, dataclass

MOST_BYTES = 5_000_000
MOST_PERIODS = 731


@dataclass(frozen=True)
class SizeLimits:
    places: int = 12_000  # on the map
    cells: int = 810_000  # places x periods x leads, over all topics, at 2.7 bytes each
    alert_rings: int = 2000  # alerts x periods, on the map
    alerts: int = 250  # with their details
    rows: int = 600  # of forecasts with their reasons, over all topics
    reasons: int = 2000  # forecasts whose reasons the map can show, over all topics
    values: int = 120_000  # records and quantiles in the places' charts, over all topics, at some 4 bytes each

    def halved(self) -> "SizeLimits":
        return SizeLimits(*(limit // 2 for limit in astuple(self)))
