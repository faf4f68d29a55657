"""Feature files as people really save them."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import clear_recordings, write_data
from reading import read
from scipy.io import savemat

from pipeline.data.config import Reading
from pipeline.data.features.in_memory import read_in_memory
from pipeline.data.features.windows import window_statistics

FEATURES, TRUTHS = clear_recordings(count=3)
NAMES = [f"f{n}" for n in range(8)]


def table(x):
    return pd.DataFrame(x, columns=NAMES)


def timed(x, name="time"):
    return table(x).set_index(pd.Index(np.arange(len(x)) / 25, name=name))


def saved(write):
    def content(x):
        file = io.BytesIO()
        write(file, x)
        return file.getvalue()

    return content


FORMS = {
    "plain.csv": lambda x: table(x).to_csv(index=False, header=False),
    "header.csv": lambda x: table(x).to_csv(index=False),
    "pandas-default.csv": lambda x: pd.DataFrame(x).to_csv(),
    "numbered-header.csv": lambda x: pd.DataFrame(x).to_csv(index=False),
    "index-no-header.csv": lambda x: table(x).to_csv(header=False),
    "time.csv": lambda x: timed(x).to_csv(),
    "time-no-header.csv": lambda x: timed(x).to_csv(header=False),
    "index-and-time.csv": lambda x: timed(x, "Time (s)").reset_index().to_csv(),
    "dates.csv": lambda x: (
        table(x).set_index(pd.date_range("2024", periods=len(x), freq="s")).to_csv()
    ),
    "german-excel.CSV": lambda x: timed(x).to_csv(sep=";", decimal=",", lineterminator="\r\n"),
    "excel-utf8.csv": lambda x: table(x).to_csv(index=False, header=False).encode("utf-8-sig"),
    "excel-unicode.txt": lambda x: table(x).to_csv(sep="\t", index=False).encode("utf-16"),
    "code-page.csv": lambda x: table(x).add_suffix(" µV").to_csv(index=False).encode("cp1252"),
    "title.csv": lambda x: (
        "Trial,7,,,,,,\n,,,,,,,\n" + table(x).to_csv(index=False) + ",,,,,,,\n\n"
    ),
    "blank-lines.tsv": lambda x: table(x).to_csv(sep="\t", index=False).replace("\n", "\n\n"),
    "units.csv": lambda x: timed(x).to_csv().replace("\n", "\ns" + ",-" * 8 + "\n", 1),
    "other-time.csv": lambda x: timed(x, "Zeit").to_csv(),
    "quoted.csv": lambda x: table(x).to_csv(index=False, quoting=1),
    "trailing-comma.csv": lambda x: table(x).to_csv(index=False, header=False).replace("\n", ",\n"),
    "label-column.csv": lambda x: (
        table(x).assign(subject="ann", label=np.arange(len(x)) // 50).to_csv()
    ),
    "r.txt": lambda x: table(x).set_index(np.arange(len(x)) + 1).to_csv(sep=" ", index_label=False),
    "deeplabcut.csv": lambda x: pd.DataFrame(
        x,
        columns=pd.MultiIndex.from_product(
            [["net"], list("abcd"), list("xy")], names=["scorer", "bodyparts", "coords"]
        ),
    ).to_csv(),
    "transposed.csv": lambda x: pd.DataFrame(x.T).to_csv(),
    "transposed-named.csv": lambda x: table(x).T.to_csv(),
    "numpy.txt": saved(lambda file, x: np.savetxt(file, x, header="made by numpy")),
    "matlab-ascii.txt": saved(
        lambda file, x: np.savetxt(file, x, "%16.7e", delimiter="", newline="\r\n")
    ),
    "transposed.npy": saved(lambda file, x: np.save(file, x.T)),
    "big-endian.npy": saved(lambda file, x: np.save(file, np.asfortranarray(x, ">f8"))),
    "joints.npy": saved(lambda file, x: np.save(file, x.reshape(-1, 4, 2))),
    "unix-time.npy": saved(lambda file, x: np.save(file, np.c_[1.7e9 + np.arange(len(x)) / 25, x])),
    "one.npz": saved(lambda file, x: np.savez_compressed(file, x, fps=25)),
    "named.npz": saved(lambda file, x: np.savez(file, features=x, boxes=x[:, :4])),
    "matlab.mat": saved(
        lambda file, x: savemat(file, {"signal": x.T, "t": np.arange(len(x)), "who": "ann"})
    ),
}


def write(root, form, make=None, features=FEATURES):
    root.mkdir(exist_ok=True)
    for index, x in enumerate(features):
        content = (make or FORMS[form])(x)
        (root / f"r{index}.{form.split('.')[-1]}").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    return root


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_features(tmp_path, form, count):
    dataset = read(write(tmp_path / "data", form, features=FEATURES[:count]))
    assert not dataset.problems
    for found, expected in zip(dataset.stores["data"].sequences(), FEATURES[:count], strict=True):
        np.testing.assert_array_equal(found, expected.astype(np.float32))


def test_a_time_column_gives_the_rate(tmp_path):
    assert read(write(tmp_path / "data", "time.csv")).fps["data"]["r0"] == 25


def test_columns_in_another_order_are_matched_by_name(tmp_path):
    root = write(tmp_path / "data", "header.csv")
    table(FEATURES[1])[NAMES[::-1]].to_csv(root / "r1.csv", index=False)
    np.testing.assert_allclose(read(root).stores["data"].sequences()[1], FEATURES[1], atol=1e-6)


def edited(line, change):
    def make(x):
        lines = table(x).to_csv(index=False).splitlines()
        lines[line - 1] = change(lines[line - 1])
        return "\n".join(lines)

    return make


def absurd_header(file, _):
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 64)}
    )


def absurd_archive(file, x):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("features.npy", saved(absurd_header)(x))


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("form", "make", "message"),
    [
        ("csv", lambda x: "", "is empty"),
        ("csv", lambda x: "a,b\nc,d\n", "no rows of numbers"),
        ("csv", edited(60, lambda line: line.rsplit(",", 2)[0]), "line 60 has 6 values"),
        ("csv", edited(2, lambda line: line.rsplit(",", 2)[0]), "line 2 has 6 values"),
        ("csv", edited(60, lambda line: line + ",1"), "line 60 has 9 values"),
        ("csv", edited(9, lambda line: "oops," + line.split(",", 1)[1]), "line 9 has 'oops'"),
        ("csv", edited(9, lambda line: ",,,,,,,"), "data.empty_rows"),
        ("csv", lambda x: table(x).assign(f3="5 mm").to_csv(), "line 2 has '5 mm'"),
        ("tsv", lambda x: "1,234\t2,345\n" * 30, "decimals or thousands"),
        ("npy", lambda x: b"not an array", "cannot be read"),
        ("npy", lambda x: FORMS["transposed.npy"](x)[:300], "cannot be read"),
        ("npy", saved(absurd_header), "past the limit"),
        ("npz", saved(absurd_archive), "past the limit"),
        ("npy", saved(lambda file, x: np.save(file, np.array([Trap()]))), "pickled"),
        (
            "npz",
            saved(lambda file, x: np.savez(file, np.array([Trap()] * 3))),
            "needs one numeric array",
        ),
        ("npz", saved(lambda file, x: np.savez(file, a=x, b=x)), "found: a, b"),
        ("npy", saved(lambda file, x: np.save(file, x[:0])), "no frames"),
        ("npy", saved(lambda file, x: np.save(file, x * np.nan)), "no finite value"),
        ("npy", saved(lambda file, x: np.save(file, x * 1e200)), "too large"),
        ("mat", lambda x: b"MATLAB 7.3".ljust(124) + b"\x00\x02IM", "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, form, make, message):
    problems = read(write(tmp_path / "data", form, make)).problems
    assert len(problems) == 1 and f"likewise r1.{form}, r2.{form}" in problems[0]
    assert f"r0.{form}" in problems[0] and message in problems[0]
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(("choice", "lost"), [("skip", 1), ("fill", 0)])
def test_the_user_says_what_an_empty_row_is(tmp_path, choice, lost):
    root = write(tmp_path / "data", "csv", edited(9, lambda line: ",,,,,,,"))
    assert read(root, empty_rows=choice).stores["data"].frames[0] == len(FEATURES[0]) - lost


def test_gaps_are_interpolated_and_counted(tmp_path):
    gappy = FEATURES[0].copy()
    gappy[0, 1] = gappy[5, 2] = np.nan
    dataset = read(write(tmp_path / "data", "header.csv", features=[gappy, FEATURES[1]]))
    filled = dataset.stores["data"].sequences()[0]
    assert (filled[0, 1], filled[5, 2]) == pytest.approx(
        (gappy[1, 1], (gappy[4, 2] + gappy[6, 2]) / 2), abs=1e-6
    )
    assert "filled 2 missing values" in dataset.notes[0]


def test_orientation_comes_from_labels_or_the_user_when_shapes_cannot_tell(tmp_path):
    root = tmp_path / "data"
    root.mkdir()
    np.save(root / "r0.npy", np.random.default_rng(0).normal(size=(100, 70)))
    assert "set data.frames_in" in read(root).problems[0]
    assert read(root, frames_in="rows").stores["data"].frames == [100]
    (root / "labels").mkdir()
    (root / "labels" / "r0").write_text("a\n" * 30 + "b\n" * 40)
    assert read(root).stores["data"].frames == [70]


@pytest.mark.parametrize("same_length", [False, True])
def test_a_recording_of_another_width_is_named(tmp_path, same_length):
    root = write_data(tmp_path / "data", labels=False, count=3, width=12)
    for index, width in enumerate([12, 12, 10]):
        np.save(
            root / f"r{index}.npy",
            np.load(root / f"r{index}.npy")[: 75 if same_length else None, :width],
        )
    (problem,) = read(root).problems
    assert "r2.npy" in problem and "the same features" in problem


def test_system_files_are_ignored_and_other_files_are_mentioned(tmp_path):
    root = write_data(tmp_path / "data")
    for name in (
        ".DS_Store",
        "._r0.npy",
        "Thumbs.db",
        "labels/.DS_Store",
        "README.txt",
        "plan.docx",
    ):
        (root / name).write_bytes(b"\x00\x05\x16\x07")
    dataset = read(root)
    assert len(dataset.stores["data"].recordings) == 6
    assert (dataset.problems, dataset.notes) == ([], ["not read: plan.docx"])


def test_the_ms_tcn_layout_and_breakfast_activities(tmp_path):
    root = tmp_path / "data"
    for folder in ("features", "groundTruth"):
        (root / folder).mkdir(parents=True)
    (root / "mapping.txt").write_text("0 s0\n1 s1\n2 s2\n")
    # One activity's name is part of another's.
    for name, x, truth in zip(
        ["P03_cam01_P03_egg", "P04_stereo01_P04_egg", "P03_cam01_P03_friedegg"],
        FEATURES,
        TRUTHS,
        strict=True,
    ):
        np.save(root / "features" / f"{name}.npy", x.T)
        (root / "groundTruth" / f"{name}.txt").write_text("".join(f"s{k}\n" for k in truth))
    dataset = read(root)
    assert {a: (len(s.frames), s.width) for a, s in dataset.stores.items()} == {
        "egg": (2, 8),
        "friedegg": (1, 8),
    }


def test_text_is_parsed_once_and_again_when_it_changes(tmp_path):
    root = write(tmp_path / "data", "header.csv")
    stored = read(root, tmp_path).stores["data"].folder / "features.bin"
    written = stored.stat().st_mtime_ns
    read(root, tmp_path)
    assert stored.stat().st_mtime_ns == written
    stored.write_bytes(stored.read_bytes()[:100])
    assert read(root, tmp_path).stores["data"].is_whole()
    table(FEATURES[0] + 1).to_csv(root / "r0.csv", index=False)
    np.testing.assert_allclose(
        read(root, tmp_path).stores["data"].sequences()[0], FEATURES[0] + 1, atol=1e-6
    )


def test_windowed_statistics_reproduce_the_hapt_features(shared):
    raw = np.hstack(
        [np.loadtxt(shared / f"hapt-raw/{kind}_exp01_user01.txt") for kind in ("acc", "gyro")]
    )
    expected = np.load(shared / "hapt/features/protocol/protocol_exp01_user01.npy")  # 16-bit
    np.testing.assert_allclose(window_statistics(raw, 64, 10), expected, atol=0.005)


def test_windows_show_the_spectrum_of_a_signal_in_a_very_large_unit():
    waves = np.sin(np.arange(600)[:, None] * np.repeat([0.3, 1.5], 300)[:, None])
    read = read_in_memory([waves * 1e-12], Reading(window=32))
    (again,) = read_in_memory([waves[:300] * 1e-12], Reading(window=32), read.columns).features
    assert np.abs(read.features[0][10] - read.features[0][50]).max() > 5
    np.testing.assert_array_equal(again[10], read.features[0][10])


def test_columns_of_other_names_are_mentioned(tmp_path):
    (tmp_path / "data").mkdir()
    table(FEATURES[0]).to_csv(tmp_path / "data/a.csv", index=False)
    other = table(FEATURES[1]).rename(columns={"f3": "x"}).iloc[:, ::-1]
    other.to_csv(tmp_path / "data/b.csv", index=False)
    dataset = read(tmp_path / "data")
    np.testing.assert_allclose(dataset.stores["data"].sequences()[1], FEATURES[1], atol=1e-6)
    (note,) = dataset.notes
    assert "by position" in note and "(b)" in note
