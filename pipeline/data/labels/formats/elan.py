"""ELAN's .eaf: XML, with times in whole milliseconds."""

import os
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from pipeline.data.labels.formats.annotation import Annotation, Span
from pipeline.support.errors import UserError

STEP_TIER = "steps"


def read(content: bytes, tier: str | None) -> list[Annotation]:
    document = ElementTree.fromstring(content)
    slots = {
        slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")
    }
    tiers = {
        t.get("TIER_ID", ""): list(t.iter("ALIGNABLE_ANNOTATION")) for t in document.iter("TIER")
    }
    filled = [name for name, annotations in tiers.items() if annotations]
    chosen = tier or (filled[0] if len(filled) == 1 else STEP_TIER)
    if chosen not in filled:
        raise UserError(
            f"set data.tier to one of its time-aligned tiers ({', '.join(filled) or 'none'})"
        )
    spans: list[Span] = []
    for annotation in tiers[chosen]:
        start, stop = (slots.get(annotation.get(f"TIME_SLOT_REF{end}")) for end in (1, 2))
        if start is None or stop is None:
            raise UserError(f"tier {chosen} has an annotation without times; align it in ELAN")
        label = annotation.findtext("ANNOTATION_VALUE", "").strip()
        spans.append((int(start) / 1000, int(stop) / 1000, label))
    return [Annotation(spans, in_seconds=True)]


def _link(header: Element, video: Path, home: Path) -> None:
    """ELAN falls back on the relative address when a project has been moved."""
    media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL="file://" + _address(video))
    media.set("MIME_TYPE", "video/mp4" if video.suffix.lower() == ".mp4" else "video/*")
    if video.anchor == home.anchor:
        media.set("RELATIVE_MEDIA_URL", "./" + Path(os.path.relpath(video, home)).as_posix())


def _address(path: Path) -> str:
    return "/" + path.as_posix().removeprefix("/")  # ELAN itself writes paths unescaped


def write(tiers: dict[str, list[Span]], video: Path | None = None, home: Path = Path()) -> str:
    """`home` is the folder that the file will lie in."""
    document = Element(
        "ANNOTATION_DOCUMENT",
        {
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.8.xsd",
        },
        AUTHOR="",
        DATE=datetime.now(UTC).isoformat(timespec="seconds"),
        FORMAT="2.8",
        VERSION="2.8",
    )
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if video:
        _link(header, video.resolve(), home.resolve())
    slots = SubElement(document, "TIME_ORDER")

    def slot(seconds: float) -> str:
        name = f"ts{len(slots) + 1}"
        SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(round(seconds * 1000)))
        return name

    for name, spans in tiers.items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="segments", TIER_ID=name)
        for start, stop, label in spans:
            if round(start * 1000) < round(stop * 1000):  # ELAN has no empty annotations
                aligned = SubElement(
                    SubElement(tier, "ANNOTATION"),
                    "ALIGNABLE_ANNOTATION",
                    ANNOTATION_ID=f"a{len(slots) // 2 + 1}",
                    TIME_SLOT_REF1=slot(start),
                    TIME_SLOT_REF2=slot(stop),
                )
                SubElement(aligned, "ANNOTATION_VALUE").text = label
    SubElement(
        document,
        "LINGUISTIC_TYPE",
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID="segments",
        TIME_ALIGNABLE="true",
    )
    ElementTree.indent(document)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + ElementTree.tostring(document, "unicode")
        + "\n"
    )
