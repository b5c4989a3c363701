"""The signals of the default method, by name. The settings read this file, so it imports no signal."""

# Each function takes the training panel and returns a list of `Source`, which is empty if the data gives it nothing.
# Their features make the first stage of the default, in this order.
FIRST_STAGE = {
    "history": "groundswell.forecast.signals.history:learn",
    "calendar": "groundswell.forecast.signals.calendar:learn",
    "plans": "groundswell.forecast.signals.plans:learn",
    "series": "groundswell.forecast.signals.other_series:learn",
}
# Text is the second stage, which is kept only if it improves on the first. A topic's `series` need no second mention.
SIGNALS = ("text", *(name for name in FIRST_STAGE if name != "series"))
