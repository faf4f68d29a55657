"""The runs of a sweep share the ticks and the number of steps, and get what they get alone."""

from pathlib import Path

from helpers import contents, write_data

from pipeline.support.reuse import Reuse


def kept(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.npz")}


def test_other_codebooks_and_seeds_reuse_the_ticks_and_change_no_result(hvq):
    run = "run", write_data(Path("data")), "--no-tracking", "-Srun.jobs=1", "-Sdata.steps=auto"
    other = "-Svq.codebooks=[3K,K]", "-Sseed=1"
    hvq(*run, "--out", "sweep")
    first = kept("sweep")
    assert {path.name.partition("-")[0] for path in first} == {"choose_steps", "choose_view"}
    hvq(*run, *other, "--out", "sweep")
    assert kept("sweep") == first
    hvq(*run, *other, "--out", "alone")
    assert contents(Path("sweep/models")) == contents(Path("alone/models"))


def test_only_other_arguments_or_a_damaged_file_make_it_compute_again(tmp_path):
    calls = []

    def scaled(recordings: list[float], factor: int, threads: int) -> dict[int, float]:
        calls.append(factor)
        return {factor: factor * sum(recordings)}

    reuse = Reuse(tmp_path / "entry")
    assert [reuse(scaled, [0.1], 3, threads=n) for n in (1, 2)] == [{3: 3 * 0.1}] * 2
    for path in kept(tmp_path):
        path.write_bytes(path.read_bytes()[:50])
    assert [reuse(scaled, [0.1], n, threads=1) for n in (3, 2)] == [{3: 3 * 0.1}, {2: 0.2}]
    assert calls == [3, 3, 2]
