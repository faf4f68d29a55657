"""ELAN's .eaf: XML, with times in whole milliseconds."""

from datetime import UTC, datetime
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


def write(tiers: dict[str, list[Span]]) -> str:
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
    SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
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
