"""Logging to MLflow. No other package imports it.

MLflow takes over a second to load, which is longer than most stages work. So a command saves each
run as a record on disk, and a second process, the writer, passes the records to MLflow.
"""

from pipeline.tracking.records import Log
from pipeline.tracking.tracker import Tracker, tracked

__all__ = ["Log", "Tracker", "tracked"]
