"""Pose trackers' files, and containers other than text and NumPy's."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from reading import CASES, arrays, read, write_files
from scipy.io import savemat

from pipeline.data.config import Reading
from pipeline.data.features.in_memory import read_in_memory
from pipeline.data.features.table import Columns

POSES = pd.read_csv(CASES / "dlc-likelihood/data/pen1.csv", header=[0, 1, 2], index_col=0)
SIGNAL = np.random.default_rng(0).normal(size=(120, 6)).round(3)
TABLE = pd.DataFrame(SIGNAL, columns=[*"abcdef"]).assign(time=np.arange(120) / 25)


def one(name, content, **settings):
    shutil.rmtree("data", ignore_errors=True)
    return read(write_files("data", {name: content}), **settings)


def hdf5(attributes=None, **datasets):
    def write(path):
        with h5py.File(path, "w") as file:
            file.update(datasets)
            file.attrs.update(attributes or {})

    return write


def matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in {"signal": SIGNAL.T, "fs": [[25.0]]}.items():
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("double")
        file.create_dataset("who", data=np.ones((3, 2), "u2")).attrs["MATLAB_class"] = np.bytes_(
            "char"
        )
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"device": ["phone"]}).to_excel(book, sheet_name="About")
        TABLE.to_excel(book, sheet_name="Raw", startrow=2, index=False)
        book.sheets["Raw"]["A1"] = "Trial 7"


DATED = TABLE.drop(columns="time").set_index(
    pd.date_range("2024", periods=120, freq="40ms", tz="UTC")
)
CONTAINERS = {
    "table.parquet": TABLE.to_parquet,
    "dated.parquet": DATED.convert_dtypes().to_parquet,
    "sheets.xlsx": workbook,
    "dated.xlsx": DATED.tz_localize(None).to_excel,
    "attribute.h5": hdf5({"fps": 25}, data=SIGNAL),
    "clock.hdf5": hdf5(**{"imu/signal": SIGNAL.T, "imu/time": TABLE.time.to_numpy()}),
    "vectors.h5": hdf5(**{name: TABLE[name].to_numpy() for name in TABLE}),
    "records.h5": hdf5(log=TABLE.to_records(index=False)),
    "records.npy": lambda path: np.save(path, TABLE.to_records(index=False)),
    "last-axis.npz": lambda path: np.savez(path, x=SIGNAL.T.reshape(2, 3, -1), fps=25),
    "new.mat": matlab_73,
    "old.mat": lambda path: savemat(path, {"signal": SIGNAL, "t": TABLE.time.to_numpy()}),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_features_and_the_rate(name):
    dataset = one(name, CONTAINERS[name])
    np.testing.assert_allclose(*arrays(dataset).values(), SIGNAL, rtol=1e-6)
    assert list(dataset.fps["data"].values()) == [25]


def test_the_advice_on_several_arrays_works():
    both = hdf5(acc=SIGNAL[:, :3], gyro=SIGNAL[:, 3:], images=np.zeros((120, 2, 2)))
    assert "data.columns" in one("r.h5", both).problems[0]
    np.testing.assert_allclose(arrays(read("data", columns="acc,gyro"))["r"], SIGNAL, rtol=1e-6)


@pytest.mark.parametrize("form", ["table", "fixed"])
def test_deeplabcuts_hdf5_reads_as_its_csv(form):
    """pandas and PyTables wrote the samples, from rows 100 to 159 of that table."""
    expected = arrays(one("r.csv", POSES[100:160].reset_index(drop=True).to_csv()))["r"]
    sample = (Path(__file__).parent / f"samples/deeplabcut-{form}.h5").read_bytes()
    np.testing.assert_array_equal(arrays(one("r.h5", sample))["r"], expected)


def moved(poses, angle, shift):
    turned = poses.copy()
    points = poses.iloc[:, 0::3].to_numpy() + 1j * poses.iloc[:, 1::3].to_numpy()
    points = points * np.exp(1j * angle) + shift
    turned.iloc[:, 0::3], turned.iloc[:, 1::3] = points.real, points.imag
    return turned


def two_animals(first, second):
    animals = {"m1": first.droplevel(0, axis=1), "m2": second.droplevel(0, axis=1)}
    return pd.concat(
        {"net": pd.concat(animals, axis=1, names=["individuals"])}, axis=1, names=["scorer"]
    )


@pytest.mark.parametrize("animals", [1, 2])
def test_pose_features_ignore_place_and_heading(animals):
    poses = POSES if animals == 1 else two_animals(POSES, moved(POSES, 1, 300))
    files = {"a.csv": poses.to_csv(), "b.csv": moved(poses, 2, 150 - 90j).to_csv()}
    here, there = arrays(read(write_files("data", files))).values()
    assert here.shape == (300, 6 * animals) and here.std(axis=0).min() > 0
    np.testing.assert_allclose(here, there, atol=1e-3)
    assert not np.allclose(*arrays(read("data", pose="raw")).values(), atol=1)
    np.testing.assert_allclose(read_in_memory([poses], Reading()).features[0], here, atol=1e-4)


def test_a_model_of_format_1_still_gets_its_columns():
    old = Columns(9, ["/".join(("other net", *name[1:])) for name in POSES])
    (features,) = read_in_memory([POSES], Reading(), old).features
    np.testing.assert_allclose(features, POSES, rtol=1e-6)


def test_sleaps_hdf5_joins_fragments_and_keeps_untracked_frames():
    tracks = np.full((2, 2, 3, 130), np.nan)
    points = SIGNAL.reshape(120, 3, 2).T
    tracks[0, ..., 5:60], tracks[1, ..., 60:120] = points[..., 5:60], points[..., 60:]
    dataset = one("labels.v001.000_cage.analysis.h5", hdf5(tracks=tracks), pose="raw")
    frames = arrays(dataset)["cage"]
    assert len(frames) == 130
    np.testing.assert_allclose(frames[5:120], SIGNAL[5:], rtol=1e-6)


def test_a_trackers_folder_is_not_a_folder_of_videos(hvq):
    stem = "pen1DLC_resnet50_penJan1shuffle1_5000"
    files = dict.fromkeys(
        ["pen1.mp4", f"{stem}_labeled.mp4", f"{stem}_meta.pickle", f"{stem}.h5"], ""
    )
    write_files("data", files | {f"{stem}_filtered.csv": POSES.to_csv()})
    assert '"name": "pen1"' in hvq("check", "data", "--json").stdout
