"""ELAN's .eaf: XML, with times in whole milliseconds."""

import os
from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from pipeline.data.labels.formats.annotation import Annotation, Choice, Span, choose_tier
from pipeline.support.errors import UserError


def _extents(document: Element) -> dict[str | None, tuple[float, float]]:
    """Each annotation's milliseconds. Those that depend on one share its time equally."""
    slots = {own.get("TIME_SLOT_ID"): own.get("TIME_VALUE") for own in document.iter("TIME_SLOT")}
    extents = {}
    for own in document.iter("ALIGNABLE_ANNOTATION"):
        start, stop = (slots.get(own.get(f"TIME_SLOT_REF{end}")) for end in (1, 2))
        if start is not None and stop is not None:
            extents[own.get("ANNOTATION_ID")] = float(start), float(stop)
    families = defaultdict(list)
    for tier in document.iter("TIER"):
        for own in tier.iter("REF_ANNOTATION"):
            families[tier, own.get("ANNOTATION_REF")].append(own.get("ANNOTATION_ID"))
    while ready := [key for key in families if key[1] in extents]:  # a generation at a time
        for key in ready:
            (begin, end), children = extents[key[1]], families.pop(key)
            edges = [begin + (end - begin) * n / len(children) for n in range(len(children) + 1)]
            extents |= zip(children, pairwise(edges), strict=True)
    return extents


def read(content: bytes, choice: Choice) -> list[Annotation]:
    document = ElementTree.fromstring(content)
    tiers = {t.get("TIER_ID", ""): t.findall("ANNOTATION/*") for t in document.iter("TIER")}
    filled = [name for name, annotations in tiers.items() if annotations]
    aligned = [name for name in filled if tiers[name][0].tag == "ALIGNABLE_ANNOTATION"]
    chosen, extents = choose_tier(filled, choice.tier, aligned), _extents(document)
    media = document.find("HEADER/MEDIA_DESCRIPTOR")
    origin = 0.0 if media is None else float(media.get("TIME_ORIGIN", 0))  # ELAN's 0 in the media
    spans: list[Span] = []
    for annotation in tiers[chosen]:
        if not (extent := extents.get(annotation.get("ANNOTATION_ID"))):
            raise UserError(f"tier {chosen} has an annotation without times; align it in ELAN")
        label = annotation.findtext("ANNOTATION_VALUE", "").strip()
        spans.append(((origin + extent[0]) / 1000, (origin + extent[1]) / 1000, label))
    linked = () if media is None else (unquote(media.get("MEDIA_URL", "")),)
    return [Annotation(spans, in_seconds=True, media=linked)]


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
