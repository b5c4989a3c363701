"""The workflow of a topic with events: its records, the forecasts of each run, and its backtest."""

from groundswell.forecasting.backtesting import backtest_topic
from groundswell.forecasting.issuing import TopicForecast, forecast_topic
from groundswell.forecasting.records import TopicEvents, topic_events

__all__ = ["TopicEvents", "TopicForecast", "backtest_topic", "forecast_topic", "topic_events"]
