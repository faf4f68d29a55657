"""The commands and the Python of the README and the docs run, and links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from helpers import ROOT, write_data
from test_i3d import public_state
from video_samples import encode, sliding

from pipeline.localization import demo as localize_demo
from pipeline.states.synthetic import clip_files, planted_clips
from pipeline.support.files import write_files

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """Those above the page's measurements, which need data that is not in the repository."""
    text = re.split(r"^## (?:Measurements|Results)$", page.read_text(), flags=re.MULTILINE)[0]
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", "")
    script = script.replace("<activity>", "make-tea").replace("FILE...", "new.npy")
    lines = [shlex.split(line.partition(" > ")[0], comments=True) for line in script.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["hvq"]]


def readme(hvq):
    (write_data(Path("recordings"), labels=False) / "r5.npy").rename("new.npy")
    return "results/report.html", "results/export/elan", "labelled/new.csv", "mlflow.db"


def own_data(hvq):
    write_data(Path("DATA"))
    return ["results/scores.json"]


def results(hvq):
    hvq("run", "demo", "--out", "DIR", "-Strain.method=equal", "-Sdata.fps=25", "-Srun.jobs=1")
    shutil.copy(min(Path("DIR").rglob("make-tea*.npy")), "new.npy")
    return "bars.svg", "DIR/export/elan", "DIR2/export/csv/segments.csv"


def examples(hvq):
    write_data(Path("DATA"))
    return ["to-mend/DATA/r4.eaf"]


def comparing(hvq):
    write_data(Path("DATA"))
    return "bars.svg", "sweep.svg"


def metrics(hvq):
    shutil.copytree(write_data(Path("TRUTH")) / "labels", "PREDICTIONS")
    return []


def video(hvq):
    encode(Path("videos/a.mp4"), sliding(4))
    Path("pytorch-i3d/models").mkdir(parents=True)
    torch.save(public_state(3, 2), "pytorch-i3d/models/rgb_imagenet.pt")
    return "data/features/a.npy", "results/report.html"


def classify(hvq):
    for name in ("clips/left/anna_1", "clips/left/b", "clips/right/b", "videos/a", "new"):
        encode(Path(f"{name}.mp4"), sliding(2))
    return "model/model.json", "data/features/a.npy"


def localization(hvq):
    localize_demo.write_demo(Path())
    for name, theirs in (
        ("train", "DATA"),
        ("test", "NEW_DATA"),
        ("annotations.csv", "ANNOTATIONS"),
    ):
        Path(name).rename(theirs)
    return ["found/timeline.html"]


def object_states(hvq):
    write_files(Path("clips"), clip_files(*planted_clips(3)))
    shutil.copytree("clips", "new-clips")
    shutil.copy("clips/labels.csv", ".")
    write_data(Path("sensors"), labels=False)
    encode(Path("videos/a.mp4"), sliding(30))
    Path("detections.csv").write_text("clip,frame,x1,y1,x2,y2\na,1,0,0,40,40\na,25,0,0,40,40\n")
    return "found/report.html", "more/actions.csv"


def walkthrough(hvq):
    write_data(Path("suturing"))
    Path("groups.csv").write_text(
        "recording,group\n" + "".join(f"r{n},g{n % 2}\n" for n in range(6))
    )
    return "results/report.html", "results/durations.csv", "results/groups.csv"


READERS = {  # what a reader of each page has at hand; it returns what they end up with
    "README.md": readme,
    "docs/own-data.md": own_data,
    "docs/walkthrough.md": walkthrough,
    "docs/results.md": results,
    "docs/examples.md": examples,
    "docs/comparing.md": comparing,
    "docs/metrics.md": metrics,
    "docs/video.md": video,
    "docs/classify.md": classify,
    "docs/localization.md": localization,
    "docs/object-states.md": object_states,
}


@pytest.mark.parametrize("page", READERS)
def test_a_pages_commands_run_in_its_order(hvq, page, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    made, found = READERS[page](hvq), commands(ROOT / page)
    for words in found:
        quick = ["-Strain.steps=1", "-Strain.batch=2"] * (words[:2] == ["classify", "train"])
        if "--object" in words:  # the synthetic video shows none
            assert "found no cup" in hvq(*words, "-Sdetect.size=64", status=1).stderr
        else:
            hvq(*words, *quick)
    assert found and all(Path(name).exists() for name in made)


def test_no_other_page_has_commands():
    run = [*READERS, "docs/own-method.md"]  # test_methods.py runs that one
    assert {page for page in PAGES if commands(page)} == {ROOT / page for page in run}


def test_the_python_example():
    (example,) = blocks(ROOT / "docs/results.md", "python")
    names = {}
    exec(example, names)
    found = names["loaded"].predict(names["recordings"][0])
    assert found.tolist() == names["segmenter"].labels_[0].tolist()
    assert found.tolist() == names["steps"][0].tolist()


def test_the_python_example_with_labels():
    (example,) = blocks(ROOT / "docs/examples.md", "python")
    names = {}
    exec(example, names)
    found = names["segmenter"].predict(names["recordings"][7])
    assert (found == names["labels"][7]).mean() > 0.95


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
