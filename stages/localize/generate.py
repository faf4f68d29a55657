"""Write the synthetic data that the pipeline uses while no path is set."""

from pipeline.console import one_line_errors
from pipeline.localization.demo import write_demo
from stages.localize.common import DEMO

if __name__ == "__main__":
    with one_line_errors():
        write_demo(DEMO)
