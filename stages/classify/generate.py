"""Write the synthetic clips."""

from pipeline.classify.demo import UPRIGHT, write_demo
from pipeline.support.console import program
from stages.classify.common import DEMO

if __name__ == "__main__":
    with program():
        write_demo(DEMO, directions=UPRIGHT)
