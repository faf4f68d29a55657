"""What the segmentation commands do, as functions over folders."""
