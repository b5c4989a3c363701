"""The abbreviations of time zones."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

# With hours from UTC. Those of the US are read as in RFC 5322, although other countries use some of them too.
_USUAL = (
    "hst -10, akst -9, akdt -8, pst -8, pdt -7, mst -7, mdt -6, cst -6, cdt -5, est -5, edt -4, cot -5, pet -5, "
    "clt -4, clst -3, vet -4, nst -3.5, ndt -2.5, adt -3, art -3, brt -3, brst -2, z 0, ut 0, utc 0, gmt 0, wet 0, "
    "west 1, bst 1, cet 1, cest 2, wat 1, cat 2, sast 2, eet 2, eest 3, eat 3, idt 3, msk 3, trt 3, pkt 5, npt 5.75, "
    "ict 7, wib 7, wita 8, wit 9, awst 8, hkt 8, myt 8, pht 8, sgt 8, jst 9, kst 9, acst 9.5, acdt 10.5, aest 10, "
    "aedt 11, nzst 12, nzdt 13"
)
AMBIGUOUS = {"ist": (5.5, 1, 2), "ast": (-4, 3), "gst": (4, 10)}


@cache
def zone_minutes(timezone: str) -> Mapping[str, int]:
    """The minutes from UTC that each abbreviation, in lower case, means in a workspace of this time zone."""
    hours = {name: float(offset) for name, offset in map(str.split, _USUAL.split(","))}
    for month in (1, 7):
        moment = datetime(2020, month, 1, tzinfo=ZoneInfo(timezone))
        own = offset.total_seconds() / 3600 if (offset := moment.utcoffset()) else 0
        hours |= {name: own for name, offsets in AMBIGUOUS.items() if own in offsets}
        hours[str(moment.tzname()).lower()] = own
    return {name: round(offset * 60) for name, offset in hours.items()}
