"""Write the synthetic clips."""

from pipeline.video.classify.demo import write_demo
from stages.classify.common import DEMO

if __name__ == "__main__":
    write_demo(DEMO)
