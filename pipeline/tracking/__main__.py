"""Before `mlflow ui`: write what a killed command left waiting, and say where the scores are."""

from pathlib import Path

from pipeline.support.console import program
from pipeline.tracking.records import SUMMARIES
from pipeline.tracking.store import Store
from pipeline.tracking.view import address_of_view
from pipeline.tracking.writer import Writer

if __name__ == "__main__":
    store = Store(Path())
    with program(), store.failing_in_one_line():
        client = store.connect()
        Writer(store, client).write_waiting()
        with store.lock:
            experiment = store.experiment(client, SUMMARIES)
        print(f"The runs by score: http://127.0.0.1:5000/{address_of_view(experiment)}")
