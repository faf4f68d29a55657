"""Seeded properties of the readers, writers and decoders, on random input."""

import csv
import io

import numpy as np
import pytest

from pipeline.config import DECODERS, Config
from pipeline.data.config import Labelling, Reading
from pipeline.data.features.extraction import INDEX, Extraction, Source
from pipeline.data.features.sampling import Sampling
from pipeline.data.features.store import FeatureStore, write_store
from pipeline.data.features.table import Columns
from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.data.labels.fitting import paint
from pipeline.data.labels.formats import activitynet, audacity, elan, frame_list, webvtt
from pipeline.data.labels.formats.registry import read_annotations
from pipeline.data.labels.labelled import Vocabulary
from pipeline.data.labels.scales import place
from pipeline.data.labels.step_names import read_names
from pipeline.data.time_axis import TimeAxis
from pipeline.localization.config import Tags
from pipeline.localization.interval_files import read_intervals
from pipeline.localization.intervals import Interval
from pipeline.localization.precision import THRESHOLDS, average_precisions
from pipeline.localization.tags import read_tags
from pipeline.segmentation.decoding.chains import free_chain, ordered_chain
from pipeline.segmentation.decoding.decoders import decode_recording
from pipeline.segmentation.methods.method import best_of, flat_hierarchy
from pipeline.segmentation.scores import Structure
from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError
from pipeline.support.files import csv_text, write_files
from pipeline.support.model_files import load_model_files, model_bytes

PIECES = [*"abcXYZ019_.'\"<>&=+@#%\\/,;|:-", " x", "é", "漢", "🙂", "-->", "&amp;", "<b>"]


@pytest.fixture(params=range(20))
def rng(request):
    return np.random.default_rng(request.param)


def names(rng, count, without=""):
    """Different in any letter case, and full of what formats must escape."""
    pieces = [piece for piece in PIECES if not set(piece) & set(without)]
    drawn = ("".join(rng.choice(pieces, rng.integers(1, 6))).strip() for _ in range(count))
    return [f"{name}n{number}" for number, name in enumerate(drawn)]


def segments(rng, labels):
    count = rng.integers(3, 12)
    values = np.append(rng.integers(NONE, labels, count), 0)
    return Segments.from_stops(rng.integers(2, 5000, count + 1).cumsum(), values)


def spans(truth, labels, fps=1):
    return [(a / fps, b / fps, labels[value]) for a, b, value in truth.rows() if value != NONE]


def table(truth, labels, _):
    rows = [(int(start), int(stop), label) for start, stop, label in spans(truth, labels)]
    return csv_text(("start", "stop", "label"), rows)


WRITERS = {  # the file's name, what its labels cannot hold, and its text
    "table.csv": ("", table),
    "elan.eaf": ("", lambda *truth: elan.write({"steps": spans(*truth)})),
    "chapters.vtt": ("", lambda *truth: webvtt.write(spans(*truth))),
    "audacity.txt": ("", lambda *truth: audacity.write(spans(*truth))),
    "results.json": ("", lambda *truth: activitynet.write({"r": [(*s, 1) for s in spans(*truth)]})),
    "mstcn.txt": (
        " ",
        lambda truth, labels, _: frame_list.write(np.take([*labels, "-1"], truth.to_frames())),
    ),
}


@pytest.mark.parametrize("file", WRITERS)
def test_labels_survive_every_format(rng, tmp_path, file):
    without, write = WRITERS[file]
    labels, truth, fps = names(rng, 4, without), segments(rng, 4), rng.choice([1, 15, 29.97, 240])
    encoding = "utf-8" if file.endswith(".eaf") else rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    newline = str(rng.choice(["\n", "\r\n"]))
    (tmp_path / file).write_text(write(truth, labels, fps), encoding, newline=newline)
    vocabulary = Vocabulary(None)
    assert list(map(vocabulary.number, labels)) == [0, 1, 2, 3]
    (annotation,) = read_annotations(tmp_path / file)
    sampling = Sampling(truth.frames, clock=TimeAxis(fps))
    placed = place(annotation, sampling, Labelling(label_unit="frames"))
    assert paint(placed, sampling, vocabulary).labels.rows() == truth.rows()


def signal(rng, frames, width):
    values = rng.normal(size=(frames, width)).cumsum(axis=0) * 10.0 ** rng.integers(-4, 5, width)
    return values.astype(np.float32)


def as_text(rng, values, header):
    separator = str(rng.choice([",", ";", "\t", " "]))
    comma = separator in ";\t" and rng.random() < 0.5
    rows = [[f"{value:.8e}".replace(".", "," if comma else ".") for value in row] for row in values]
    if header:
        rows.insert(0, header)
        if rng.random() < 0.5:
            rows = [[str(n - 1) if n else "frame", *row] for n, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return (rng.choice(["", "# exported\n", "\n\n"]) + text.getvalue()).encode(
        rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    )


@pytest.mark.parametrize("by_model", [False, True])
def test_features_survive_any_mix_of_layouts(rng, tmp_path, by_model):
    width = int(rng.integers(3, 10))
    columns, files, written = [f"f{n}" for n in range(width)], {}, {}
    for name, frames in zip("abcde", rng.choice(np.arange(20, 90), 5, False), strict=True):
        written[name] = values = signal(rng, frames, width)
        form = rng.integers(4) if files else 0
        files[name] = tmp_path / (name + (".csv", ".txt", ".npy", ".npz")[form])
        turned = values.T if rng.random() < 0.5 else values
        if form == 0:
            order = rng.permutation(width) if name != "a" or by_model else np.arange(width)
            files[name].write_bytes(as_text(rng, values[:, order], [columns[n] for n in order]))
        elif form == 1:
            files[name].write_bytes(as_text(rng, turned, None))
        else:
            (np.save if form == 2 else np.savez)(files[name], turned)
    expected = Columns(width, columns)
    read = read_unlabelled(files, Reading(), tmp_path, expected if by_model else None, 1)
    assert read.columns == expected
    for name, values in written.items():
        np.testing.assert_array_equal(read.features[name], values)


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_a_truncated_array_is_refused_by_name(rng, tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    (np.save if suffix == ".npy" else np.savez)(path, signal(rng, 30, 4))
    path.write_bytes(path.read_bytes()[: rng.integers(path.stat().st_size)])
    with pytest.raises(UserError, match=path.name):
        read_unlabelled({"cut": path}, Reading(), tmp_path, None, 1)


def test_a_store_returns_what_was_put_in(rng, tmp_path):
    written = {
        name: rng.normal(size=(rng.integers(1, 9), 3)).astype(rng.choice(["f2", "f4"]))
        for name in names(rng, 5)
    }
    write_store(tmp_path / "store", written.items(), None)
    store = FeatureStore.open(tmp_path / "store")
    np.testing.assert_equal(dict(zip(store.recordings, store.sequences(), strict=True)), written)


def test_a_model_returns_its_arrays_or_is_refused_if_a_bit_flips(rng, tmp_path):
    arrays = {name: signal(rng, 6, 4)[::2].T for name in names(rng, 3)}
    files = model_bytes("kind", {"labels": list(arrays)}, arrays)
    write_files(tmp_path, files)
    description, read = load_model_files(tmp_path, "kind")
    np.testing.assert_equal((description["labels"], read), (list(arrays), arrays))
    damaged = bytearray(files["model.safetensors"])
    damaged[rng.integers(len(damaged))] ^= 1 << int(rng.integers(8))
    (tmp_path / "model.safetensors").write_bytes(damaged)
    with pytest.raises(UserError, match="damaged"):
        load_model_files(tmp_path, "kind")


def test_names_tags_and_the_extraction_index_round_trip(rng, tmp_path):
    steps, path = dict(enumerate(names(rng, 5))), tmp_path / "table.csv"
    path.write_text(csv_text(("step", "name"), steps.items()), "utf-8")
    assert read_names(path) == {None: steps}

    labels = names(rng, 4, without=",;|")
    tags = {name: set(rng.choice(labels, 2).tolist()) for name in names(rng, 5)}
    rows = [(name, label) for name, own in tags.items() for label in sorted(own)]
    path.write_text(csv_text(("recording", "label"), rows), "utf-8")
    assert read_tags(path, Tags(), tags) == tags

    index = Extraction({"size": 1}, {name: Source(3, rng.random(), name, "key") for name in tags})
    (tmp_path / INDEX).write_bytes(index.to_bytes())
    assert Extraction.read(tmp_path) == index


def intervals(rng, count, recordings, labels):
    starts, lengths, scores = (rng.random((3, count)) * [[20], [9], [1]]).tolist()
    return [
        Interval(str(rng.choice(recordings)), start, start + length, str(rng.choice(labels)), score)
        for start, length, score in zip(starts, lengths, scores, strict=True)
    ]


def test_detections_round_trip_as_a_table_and_as_json(rng, tmp_path):
    found = sorted(intervals(rng, 12, names(rng, 3), names(rng, 3)))
    by_recording = {i.recording: [j[1:] for j in found if j[0] == i[0]] for i in found}
    texts = {"d.csv": csv_text(Interval._fields, found), "d.json": activitynet.write(by_recording)}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
        assert read_intervals(tmp_path / name, scored=True)[""].intervals == found


@pytest.mark.parametrize("protocol", THRESHOLDS)
def test_average_precision_ignores_units_and_the_order_and_scale_of_detections(rng, protocol):
    truth, found = (intervals(rng, count, ["a", "b"], ["x", "y"]) for count in (12, 60))
    expected = average_precisions(truth, found, protocol)
    assert 0 < np.mean(list(expected.values())) < 100

    def restated(intervals):
        return [
            Interval(r, 4 * a, 4 * b, label, score**3 - 5) for r, a, b, label, score in intervals
        ]

    shuffled = [found[index] for index in rng.permutation(len(found))]
    actual = average_precisions(restated(truth), restated(shuffled), protocol)
    np.testing.assert_equal(actual, expected)
    assert np.all(np.stack(list(average_precisions(truth, truth, protocol).values())) == 100)


@pytest.mark.parametrize("decoder", DECODERS)
def test_decoded_segments_tile_the_recording(rng, decoder):
    steps, pooling = int(rng.integers(2, 9)), int(rng.integers(1, 12))
    frames, ordered = int(rng.choice([1, 2, steps, 37, 400])), bool(rng.integers(2))
    chain = ordered_chain(steps, 30, 0.05) if ordered else free_chain(steps, 30)
    lengths = rng.uniform(1, 50, steps)
    structure = Structure(
        flat_hierarchy(steps), np.arange(steps), chain, pooling, lengths, 0.1, ordered
    )
    scores = best_of(rng.normal(size=(frames, steps)) * rng.choice([0, 1, 1000]))
    background = rng.choice([0, 0.3])
    config = Config().updated({"decode.method": decoder, "decode.background": background})
    decoded = decode_recording(scores, structure, config)
    for found in (decoded.steps, decoded.codes):
        assert found.frames == frames and (found.lengths > 0).all() and np.diff(found.values).all()
    assert set(decoded.steps.values) <= {*range(steps), *([NONE] if background else [])}
    assert len(decoded.confidence) == len(decoded.steps)
    assert ((decoded.confidence >= 0) & (decoded.confidence <= 1 + 1e-6)).all()
    if decoder == "fifa-paper" or (ordered and decoder in ("fifa", "viterbi")):
        assert (np.diff(decoded.steps.values[decoded.steps.values != NONE]) >= 0).all()


def test_a_name_that_looks_like_a_grouped_number_stays_a_name(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text('step,name\n0,"1,000"\n')
    assert read_names(path) == {None: {0: "1,000"}}
    path.write_text('recording,start,end,label\n"2,500",0,1,"1,000"\n')
    assert read_intervals(path, scored=False)[""].intervals == [Interval("2,500", 0, 1, "1,000")]
