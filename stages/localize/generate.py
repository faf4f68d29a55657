"""Write the synthetic data that the pipeline uses while no path is set."""

from pipeline.console import program
from pipeline.localization.demo import write_demo
from stages.localize.common import DEMO

if __name__ == "__main__":
    with program():
        write_demo(DEMO)
