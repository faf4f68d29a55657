"""A saved view of the summary runs, since MLflow's own table shows no scores."""

import json
import time

KEY = "scores"
VIEW_TAG = f"mlflow.sharedViewState.{KEY}"  # where MLflow's web page keeps a saved view
METRICS = ("mof", "f1_at_50", "f1", "jsd", "sequence_gain", "seconds")


def scores_view() -> str:
    name, scores = "attributes.`Run Name`", [f"metrics.`{metric}`" for metric in METRICS]
    state = {
        "orderByKey": "metrics.`mof`",
        "orderByAsc": False,
        "selectedColumns": [*scores, "attributes.`Models`"],
        "columnOrder": [name, *scores],
        "columnWidths": {name: 440} | dict.fromkeys(scores, 110),
    }
    now = int(time.time() * 1000)
    return json.dumps({"name": "Scores", "createdAt": now, "state": json.dumps(state)})


def address_of_view(experiment: str) -> str:
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={KEY}"
