"""The abbreviations of time zones."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

# By hours from UTC. Those of the US are read as in RFC 5322, although other countries use some of them too.
_USUAL = {
    **{-10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "cst mdt", -5: "est cdt cot pet", -4: "edt clt vet"},
    **{-3.5: "nst", -3: "adt art brt clst", -2.5: "ndt", -2: "brst", 0: "z ut utc gmt wet", 1: "cet bst wat west"},
    **{2: "cest eet cat sast", 3: "eest eat idt msk trt", 5: "pkt", 5.75: "npt", 7: "ict wib", 9: "jst kst wit"},
    **{8: "awst hkt myt pht sgt wita", 9.5: "acst", 10: "aest", 10.5: "acdt", 11: "aedt", 12: "nzst", 13: "nzdt"},
}
AMBIGUOUS = {"ist": (5.5, 1, 2), "ast": (-4, 3), "gst": (4, 10)}


@cache
def zone_minutes(timezone: str) -> Mapping[str, int]:
    """The minutes from UTC that each abbreviation, in lower case, means in a workspace of this time zone."""
    hours = {name: offset for offset, names in _USUAL.items() for name in names.split()}
    for month in (1, 7):
        moment = datetime(2020, month, 1, tzinfo=ZoneInfo(timezone))
        own = offset.total_seconds() / 3600 if (offset := moment.utcoffset()) else 0
        hours |= {name: own for name, offsets in AMBIGUOUS.items() if own in offsets}
        hours[str(moment.tzname()).lower()] = own
    return {name: round(offset * 60) for name, offset in hours.items()}
