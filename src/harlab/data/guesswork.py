"""Guess a path pattern from the names of a folder's files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from harlab.data.reading.pattern import common_start
from harlab.data.vocabulary import sensor_named

_DEVICES = (
    "s[pw]|(smart)?(phone|watch)|left|right|chest|waist|back|head|pocket|"
    "(left|right)?_?(wrist|ankle|thigh|arm|leg|foot|hip|shank)"
)
# What comes before a subject's number, best first.
_SUBJECTS = ("sub|subj|subject|user|participant|patient|person|volunteer|id", "p|u", "s")


@dataclass(frozen=True)
class Field:
    """A part of the paths that varies."""

    values: tuple[str, ...]
    lead: str  # the word before its number, in the field or just before it

    def follows(self, lead: str) -> bool:
        return re.fullmatch(lead, self.lead) is not None

    def all(self, pattern: str) -> bool:
        return all(re.fullmatch(pattern, value, re.IGNORECASE) for value in set(self.values))


def guess_pattern(
    names: Sequence[str], *, labelled: bool, subjects_inside: bool
) -> tuple[str, dict[str, list[str]]]:
    """A pattern for paths of one depth and suffix, and the values that each placeholder takes."""
    suffix = re.search(r"(\.[A-Za-z]\w*)?(\.gz)?$", names[0])
    cut = len(suffix[0]) if suffix else 0
    pieces: list[str | Field] = []
    _align([name[: len(name) - cut] for name in names], "/_- ", pieces)
    fields = list({piece.values: piece for piece in reversed(pieces) if isinstance(piece, Field)}.values())
    fields.sort(key=lambda field: [getattr(piece, "values", ()) for piece in pieces].index(field.values))
    roles: dict[str, Field] = {}

    def give(role: str, fits: Callable[[Field], object]) -> None:
        if role not in roles and (found := next(filter(fits, fields), None)):
            roles[role] = found
            fields.remove(found)

    give("sensor", lambda field: sum(map(bool, map(sensor_named, set(field.values)))) > 1)
    give("device", lambda field: field.all(_DEVICES))
    if not subjects_inside:
        for lead in _SUBJECTS:
            give("subject", partial(Field.follows, lead=lead))
        give("subject", lambda field: not field.all(r"\D{3,}"))
        give("subject", lambda field: True)
    if not labelled:
        give("label", lambda field: field.all(r"\D+"))
        give("label", lambda field: field.follows("a|act|activity"))
    if fields:
        most = max(len(set(field.values)) for field in fields)
        give("recording", lambda field: len(set(field.values)) == most)
    marks = {field.values: f"{{{role}}}" for role, field in roles.items()}
    pattern = "".join(piece if isinstance(piece, str) else marks.get(piece.values, "*") for piece in pieces)
    return pattern + names[0][len(names[0]) - cut :], {
        role: sorted(set(field.values)) for role, field in roles.items()
    }


def _align(texts: list[str], separators: str, pieces: list[str | Field]) -> None:
    """Split at the separators that all texts have, outermost first, into fixed text and fields."""
    if len(set(texts)) == 1:
        pieces.append(texts[0])
    elif separators and not all(re.fullmatch(r"\d{4}-\d\d-\d\d[^_/]*", text) for text in texts):
        count = min(text.count(separators[0]) for text in texts)
        for at, column in enumerate(zip(*(text.split(separators[0], count) for text in texts), strict=True)):
            pieces += [separators[0]] * bool(at)
            _align(list(column), separators[1:], pieces)
    else:
        word = re.match(r"[^\W\d]*", common_start(texts))
        lead = word[0] if word and all(text[len(word[0]) :][:1].isdigit() for text in texts) else ""
        before = re.search(
            r"([^\W\d_]+)[-_ ]$", "".join(piece for piece in pieces[-2:] if isinstance(piece, str))
        )
        fixed = (
            lead if len(lead) > 1 else ""
        )  # user01 is subject 01, as label tables have it; s01 stays whole.
        pieces += [
            fixed,
            Field(
                tuple(text[len(fixed) :] for text in texts), (lead or (before[1] if before else "")).lower()
            ),
        ]
