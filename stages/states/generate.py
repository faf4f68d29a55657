"""Write the synthetic clips that serve where data.root is not set."""

from pathlib import Path

from pipeline.console import program
from pipeline.files import write_files
from pipeline.states.synthetic import clip_files, planted_clips

SYNTHETIC = Path("output/synthetic")

if __name__ == "__main__":
    with program():
        write_files(SYNTHETIC, clip_files(*planted_clips(decoy=True)))
