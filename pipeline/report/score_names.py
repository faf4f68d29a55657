"""What each score is called in the report. A key that is not here is shown as it is."""

SCORE_NAMES = {
    "mof": "Frames that are right",
    "miou": "Overlap with each label, on average",
    "f1": "Steps found, F1 as in the CTE and HVQ papers",
    "f1_majority": "Steps found, F1 as in the ASOT paper",
    "jsd": "Mismatch of segment lengths; lower is better",
    "edit": "Likeness of the order of segments",
    "f1@10": "Segments found with 10% overlap, F1",
    "f1@25": "Segments found with 25% overlap, F1",
    "f1@50": "Segments found with 50% overlap, F1",
}
