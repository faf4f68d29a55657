"""Write the synthetic clips that serve where data.root is not set."""

from pathlib import Path

from pipeline.states.synthetic import clip_files, planted_clips
from pipeline.support.console import program
from pipeline.support.files import write_files

SYNTHETIC = Path("output/synthetic")

if __name__ == "__main__":
    with program():
        write_files(SYNTHETIC, clip_files(*planted_clips(decoy=True)))
