"""Write the synthetic data that the pipeline uses while no path is set."""

from pipeline.localization.demo import write_demo
from pipeline.support.console import program
from stages.localize.common import DEMO

if __name__ == "__main__":
    with program():
        write_demo(DEMO)
