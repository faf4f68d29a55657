"""From video to features: decoding, optical flow and the networks."""
