"""The tables that runs and predictions write beside their segments."""

TABLES = ("recordings.csv", "durations.csv", "transitions.csv", "deviations.csv")
GROUP_TABLE = "groups.csv"
# `hvq predict` puts each recording's segments in the same folder as these.
NOT_SEGMENTS = (*TABLES, GROUP_TABLE, "names.csv")
