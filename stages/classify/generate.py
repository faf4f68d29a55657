"""Write the synthetic clips."""

from pipeline.console import program
from pipeline.video.classify.demo import write_demo
from stages.classify.common import DEMO

if __name__ == "__main__":
    with program():
        write_demo(DEMO)
