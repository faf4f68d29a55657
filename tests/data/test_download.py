"""Downloads from a server on loopback, with archives of the documented layouts."""

import io
import json
import tarfile
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

import numpy as np
import pytest
import requests
from helpers import clear_recordings

from pipeline.data.catalogue.download import cache_folder

(X, *_), (TRUTH, *_) = clear_recordings()
TEXT = "\n".join(" ".join(map(str, row)) for row in X).encode()
LABELS = "".join(f"s{k}\n" for k in TRUTH).encode()
MAPPING = b"-1 background\n0 s0\n1 s1\n2 s2\n"


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


ARCHIVES = {
    "breakfast-features": tarred(
        {"features/tea/P03_cam01_P03_tea.txt": TEXT, "features/tea/._P03_cam01_P03_tea.txt": b"x"}
    ),
    "breakfast-labels": zipped(
        {
            "BF_gt_mapping/groundTruth/P03_cam01_P03_tea": LABELS,
            "BF_gt_mapping/mapping/mapping.txt": MAPPING,
        }
    ),
    "yti-features": tarred({"features/jump_car_0001.txt": TEXT}),
    "yti-labels": tarred(
        {
            "groundTruth/jump_car_0001": LABELS * 3,
            "groundTruth/jump_car_0001_idt": LABELS.replace(b"s", b""),
            "mapping/mapping.txt": MAPPING,
        }
    ),
    "50salads-features": zipped({"features/rgb-01-1.txt": TEXT}),
    "50salads-labels": zipped(
        {
            "gt/groundTruth/rgb-01-1": LABELS,
            "gt/mapping/mapping.txt": MAPPING,
            "gt/mapping/mappingeval.txt": b"0 s0\n0 s1\n1 s2\n",
        }
    ),
}
# As ASOT's authors share it. Background has an id of its own, so it is one of the 23 steps.
ASSEMBLY_STEPS = ["Background", *(f"step{n}" for n in range(22))]
ASSEMBLY = {
    "features/fixed_order/2020-04-02-150120.npy": npy(np.tile(X, (4, 1))[:230]),
    "groundTruth/fixed_order/2020-04-02-150120": "\n".join(np.repeat(ASSEMBLY_STEPS, 10)).encode(),
    "mapping/fixed_order/mapping.txt": "\n".join(
        f"{number} {name}" for number, name in enumerate(ASSEMBLY_STEPS)
    ).encode(),
    "videos/2020-04-02-150120.mp4": b"large",
}


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every test here points the downloads at this server."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            host.requests.append(name)
            if name not in host.files:
                self.send_error(404)
                return
            content = host.files[name]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.send_response(206 if start else 200)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(content) - start))
            self.send_header("Content-Disposition", 'attachment; filename="file"')
            self.end_headers()
            host.drops -= 1
            self.wfile.write(content[start : start + 20 if host.drops >= 0 else None])

        def log_message(self, *_):
            pass

    host = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    host.files, host.requests, host.drops = dict(ARCHIVES), [], 0
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HVQ_MIRROR", f"http://127.0.0.1:{host.server_port}")
    monkeypatch.setattr("random.uniform", lambda *_: 0)  # gdown's wait between tries
    yield host
    host.shutdown()
    host.server_close()


def found(hvq, *arguments):
    """The one activity's name, recordings, frames, labelled recordings and steps."""
    cells = hvq("check", *arguments).stdout.splitlines()[4].split()
    return cells[:3] + cells[-2:]


@pytest.mark.parametrize(
    ("name", "activity"),
    [
        ("breakfast", "tea"),
        ("yti", "jump_car"),
        ("50salads", "50salads"),
    ],
)
def test_each_data_set_is_fetched_once_and_read(hvq, server, name, activity):
    for _ in range(2):
        assert found(hvq, name) == [activity, "1", str(len(X)), "1", "3"]
    assert len(server.requests) == 2


def test_the_other_mapping_of_50_salads(hvq):
    assert found(hvq, "50salads", "-S", "data.mapping=mappingeval.txt")[-1] == "2"


def test_yti_leaves_no_frame_unassigned(hvq, tmp_path):
    hvq("run", "yti", "--out", "out", "--no-tracking", "-S", "train.method=equal")
    assert ",-1," not in (tmp_path / "out/segments/jump_car/jump_car_0001.csv").read_text()


@pytest.fixture
def drive(server, monkeypatch):
    """The server stands in for Google Drive: it lists folders as gdown reads them."""
    ids, links = {"": "1m7ljnnnd5kJ_Hi4Ir-sdNZRDFSqT1sHd"}, defaultdict(dict)
    for file, content in ASSEMBLY.items():
        for path in [*map(str, reversed(PurePosixPath(file).parents[:-1])), file]:
            own = ids.setdefault(path, f"id{len(ids):030}")
            link = f"file/d/{own}/view" if path == file else f"drive/folders/{own}"
            folder, _, name = path.rpartition("/")
            links[folder][name] = f'<a href="https://drive.google.com/{link}">{name}</a>'
        server.files[f"uc?id={ids[file]}"] = content
    for folder, anchors in links.items():
        title = PurePosixPath(folder).name or "desktop_assembly"
        page = f"<html><title>{title}</title>{''.join(anchors.values())}</html>"
        server.files[f"embeddedfolderview?id={ids[folder]}"] = page.encode()
    send = requests.Session.send

    def to_the_server(session, request, **options):
        request.url = f"http://127.0.0.1:{server.server_port}{request.path_url}"
        return send(session, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.Session, "send", to_the_server)
    monkeypatch.delenv("HVQ_MIRROR")
    return {path: f"uc?id={own}" for path, own in ids.items()}


def test_desktop_assembly_comes_from_a_drive_folder_without_its_videos(hvq, server, drive):
    features, _, mapping, video = (drive[file] for file in ASSEMBLY)
    content = server.files.pop(mapping)
    assert "by hand" in hvq("check", "desktop-assembly", status=1).stderr
    server.files[mapping] = content
    assert found(hvq, "desktop-assembly") == ["desktop-assembly", "1", "230", "1", "23"]
    assert server.requests.count(features) == 1 and video not in server.requests


def test_desktop_assembly_from_a_mirror_and_as_a_folder(hvq, server, tmp_path):
    server.files["desktop-assembly"] = zipped(ASSEMBLY)
    assert found(hvq, "desktop-assembly")[-1] == "23"
    zipfile.ZipFile(io.BytesIO(zipped(ASSEMBLY))).extractall(tmp_path / "by-hand")
    assert found(hvq, "by-hand") == ["fixed_order", "1", "230", "1", "23"]


def test_a_dropped_connection_is_retried(hvq, server):
    server.drops = 2
    assert found(hvq, "breakfast")[0] == "tea"
    assert len(server.requests) == 4


@pytest.mark.parametrize("fault", ["dropped", "absent", "web page"])
def test_a_failed_download_says_what_to_fetch_and_the_next_run_recovers(hvq, server, fault):
    if fault == "dropped":
        server.drops = 100
    elif fault == "absent":
        del server.files["breakfast-features"]
    else:
        server.files["breakfast-features"] = b"<html>Quota exceeded</html>"
    target = cache_folder() / "downloads" / "breakfast-features"
    message = hvq("check", "breakfast", status=1).stderr.splitlines()[-1]
    assert "drive.google.com" in message and str(target) in message
    assert not target.exists()
    server.files, server.drops = ARCHIVES, 0
    assert found(hvq, "breakfast")[0] == "tea"


def test_a_truncated_archive_is_named(hvq):
    target = cache_folder() / "downloads" / "breakfast-features"
    target.parent.mkdir(parents=True)
    target.write_bytes(ARCHIVES["breakfast-features"][:-900])
    assert str(target) in hvq("check", "breakfast", status=1).stderr
    assert not (cache_folder() / "breakfast").exists()


@pytest.mark.parametrize(("pack", "status"), [(tarred, 1), (zipped, 0)])
def test_entries_stay_inside_their_folder(hvq, server, tmp_path, pack, status):
    server.files["breakfast-features"] = pack(
        {"features/tea/P03_cam01_P03_tea.txt": TEXT, "../../../escaped.bin": b"x"}
    )
    hvq("check", "breakfast", status=status)
    assert not list(tmp_path.rglob("escaped.bin"))


def test_ikea_is_fetched_by_hand(hvq, monkeypatch):
    monkeypatch.delenv("HVQ_MIRROR")  # it needs an account, so no address is tried
    target = cache_folder() / "downloads" / "ikea-dino-features.zip"
    assert f"save it as {target}" in hvq("check", "ikea", status=1).stderr
    target.write_bytes(zipped({"dino/Lack_TV_Bench/0001.npy": npy(X)}))
    assert found(hvq, "ikea")[:2] == ["Lack_TV_Bench", "1"]


def test_hapt_from_its_raw_signals_equals_the_prepared_sample(hvq, server, shared, tmp_path):
    raw = {f"RawData/{path.name}": path.read_bytes() for path in (shared / "hapt-raw").iterdir()}
    server.files["hapt.zip"] = zipped(raw)
    hvq("run", "hapt", "--out", "out", "--no-tracking", "-S", "train.method=equal")
    ours = (tmp_path / "out/scores.json").read_text()
    theirs = json.loads(hvq("evaluate", shared / "hapt", "out", "--json").stdout)
    assert (json.loads(ours)["mof"], json.loads(ours)["jsd"]) == (theirs["mof"], theirs["jsd"])
