"""Lay out the HAPT archive's `RawData` as a data folder of raw signals."""

from pathlib import Path

import numpy as np

from pipeline.support.errors import UserError, reading


def convert_hapt(unpacked: Path, root: Path) -> None:
    names_file, labels_file = (
        next(unpacked.rglob(name), unpacked / name)
        for name in ("activity_labels.txt", "labels.txt")
    )
    with reading(labels_file, "fetch the archive again"):
        names = dict(line.lower().split() for line in names_file.read_text().strip().splitlines())
        spans = np.loadtxt(labels_file, dtype=int, ndmin=2)  # experiment, user, label, first, last
    accelerometers = sorted(labels_file.parent.glob("acc_exp*_user*.txt"))
    if not accelerometers:
        raise UserError(f"{labels_file.parent} holds no acc_exp*.txt; fetch the archive again")
    (root / "features" / "protocol").mkdir(parents=True)
    (root / "groundTruth").mkdir()
    for path in accelerometers:
        with reading(path, "fetch the archive again"):
            gyroscope = path.with_name(path.name.replace("acc", "gyro"))
            signals = np.hstack([np.loadtxt(path), np.loadtxt(gyroscope)])
        labels = np.full(len(signals), "background", dtype=object)
        experiment = int(path.stem.split("_")[1].removeprefix("exp"))
        for _, _, label, first, last in spans[spans[:, 0] == experiment]:
            labels[first - 1 : last] = names[str(label)]
        name = path.stem.replace("acc", "protocol")
        np.save(root / "features" / "protocol" / f"{name}.npy", signals.astype(np.float32))
        (root / "groundTruth" / name).write_text("\n".join(labels) + "\n")
