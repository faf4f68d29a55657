"""Colours for steps that colour-blind readers can tell apart."""

# Okabe and Ito's palette, then colours from Paul Tol's schemes.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#F0E442", "#332288", "#882255", "#BBBBBB",
)  # fmt: skip
# No palette keeps more than about ten colours apart, so further steps repeat them under a pattern.
PATTERNS = ("", "/", ".", "\\", "x", "-")


def style(index: int) -> tuple[str, str]:
    """A fill colour and a pattern, in the notation that plotly and matplotlib share."""
    return PALETTE[index % len(PALETTE)], PATTERNS[index // len(PALETTE) % len(PATTERNS)]
