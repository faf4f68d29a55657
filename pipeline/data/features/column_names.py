"""What the name of a column suggests that it is."""

import re
from functools import lru_cache

from pipeline.data.features.headings import words
from pipeline.data.features.table import Column, Table
from pipeline.support.errors import UserError, some

# The patterns match whole names, as `words` writes them.
_NUMBERED = r"( ?(id|idx|index|no|nr|num|number|name|code))?"
_COUNTED = rf"({_NUMBERED}| ?count(er)?)"
_UNIT = r"( ?([mµμun]?s(ecs?)?|(milli|micro|nano)?(s|seconds?)|min|minutes))?"
PLAIN_TIME = re.compile(
    rf"(t|times?|time ?stamps?|ts|date ?time|date|clock|secs?|seconds|millis|micros|ms){_UNIT}"
    r"|zeit|temps|tiempo|tempo|tijd|czas|время|时间|時間"
)
SOME_TIME = re.compile(
    r"(.* )?(\w*time|\w*timestamps?|zeitstempel|elapsed|epoch|unix|utc|seconds)( .*)?"
    r"|(.* )?stamp( secs?)?"  # as ROS calls it
)
TIME_PART = re.compile(r"year|month|day|hour|minute|second|(.* )?(n|nano|u)secs?")
FRAME = re.compile(rf"(video |image )?(frame|sample)s?{_COUNTED}")
SUBFRAME = re.compile(rf"sub ?(frame|sample){_NUMBERED}")
COUNTER = re.compile(
    rf"|unnamed \d+|level \d|(index|idx|row|line|n|no|nr|id|count|ticks?|seq|packet){_COUNTED}"
    r"|.*(counter| index| idx| seq| cnt)|cnt|sequence (no|nr|num|number)"
)
RECORDING = re.compile(
    rf"(recording|episode|video|clip|file|subject|subj|participant|user|patient){_NUMBERED}"
)
STRETCH = re.compile(
    r"(trial|session|run|sequence|take|experiment|demo|series|traj|trajectory|rollout|batch|unit)"
    rf"{_NUMBERED}|[spu]?id"
)
ANIMAL = re.compile(rf"(track|individual|animal|person|instance|identity){_NUMBERED}")
PART = re.compile(
    rf"(landmark|joint|node|keypoint|body ?part|marker|sensor|device|channel|hand){_NUMBERED}"
    r"|(sensor )?(type|source|stream)"
)
OTHER_ID = re.compile(r".+ (id|idx)")
LABEL = re.compile(
    r"(\w+ )?(labels?|class(es)?|step|activit(y|ies)|actions?|behaviou?rs?|targets?|phase|gesture|"
    r"stage|annotations?|truth|gt|category|syllable|motif|cluster|task|exercise|event|posture)"
    rf"{_NUMBERED}|(.+ )?(labels?|lbl|anno|annot){_NUMBERED}|(labels?|gt) .+|act{_NUMBERED}"
    r"|state|condition|y true|groundtruth|aktivität|activité|actividad|klasse|class?e|etiqueta"
)
QUANTITY = re.compile(
    r"(.* )?(dist\w*|depth|alt\w*|height|pos\w*|odo\w*|steps|step ?count\w*|temp\w*|"
    r"angle|speed|level|volume|energy|weight|mass|pressure|wear|length|[xyz]|[kcm]m|mileage|"
    r"charge|volt\w*|displacement|extension|strain|force|load|elevation|lat|lon|\w+itude)( .*)?"
)


@lru_cache(maxsize=2**16)  # the files of an activity repeat their names
def _matches(name: str, patterns: tuple[re.Pattern[str], ...]) -> bool:
    return any(pattern.fullmatch(words(name)) for pattern in patterns)


def is_named(column: Column, *patterns: re.Pattern[str]) -> bool:
    return _matches(column.name, patterns)


def names_an_axis(name: str) -> bool:
    return _matches(name, (PLAIN_TIME, FRAME, COUNTER))


def find_column(table: Table, wanted: str, key: str) -> int:
    """By name, in any letter case and with or without its unit, or else by position."""
    names = [column.name for column in table.columns]
    for spelling in (str, str.casefold, words):
        if spelling(wanted) in (spelled := list(map(spelling, names))):
            return spelled.index(spelling(wanted))
    if wanted.isdigit() and int(wanted) < len(names):
        return int(wanted)
    raise UserError(f"has no column {wanted}; set {key} to none or one of {some(names, 12)}")
