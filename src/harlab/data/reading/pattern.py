"""Match a path pattern with placeholders against the files on disk."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from harlab.data.limits import MAX_FILES
from harlab.data.reading.formats import is_hidden
from harlab.errors import DataError, OptionError

PLACEHOLDERS = ("subject", "recording", "label", "device", "sensor")
_TOKEN = re.compile(r"(\{[^{}/]*\}|\*\*/|\*+)")
_SENSOR_WORD = "<sensor>(?:linear[ _]?)?[a-z]*(?:acc|gyr|grav|mag)[a-z]*"
_MAX_TOKENS = 12  # Matching a name tries every way of sharing it among them.


@dataclass(frozen=True)
class Match:
    path: Path
    name: str  # as the pattern spells it, with forward slashes
    fields: Mapping[str, str]
    wild: tuple[str, ...]  # what each * matched


def natural(text: str) -> tuple[list[tuple[str, int]], str]:
    """A sort key under which s2 comes before s10."""
    return [
        (word, int(number or 0)) for word, number in re.findall(r"(\D*)(\d{0,18})", text.casefold())
    ], text


def common_start(texts: list[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071 (letter by letter is meant)


def match_files(folder: Path, pattern: str, key: str) -> list[Match]:
    """Files and folders that fit, whatever their letter case. A placeholder takes as little as it can."""
    pattern = pattern.strip().replace("\\", "/").rstrip("/")
    whole = compile_pattern(pattern, key)
    # Where a name can be shared out in several ways, {sensor} takes the word that names one.
    with_sensor = re.compile(whole.pattern.replace("<sensor>[^/]+?", _SENSOR_WORD), re.IGNORECASE)
    fixed = re.split(r"[{*]", pattern)[0].rpartition("/")
    base = fixed[0] + fixed[1]
    names = [base]
    levels = pattern.removeprefix(base).split("/")
    for depth, level in enumerate(levels, 1):
        met = [name for parent in names for name in _below(folder, parent, level)]
        if len(met) > MAX_FILES:
            raise OptionError(f"{key} = {pattern!r} meets over {MAX_FILES} files. Narrow it.")
        if level == "**" and depth < len(levels):
            names = met
            continue
        fits = compile_pattern(level, key)
        names = [
            name + "/" * (depth < len(levels)) for name in met if fits.fullmatch(name.rpartition("/")[2])
        ]
        if not names:
            break
    matches = []
    for name in sorted(names):
        if found := (with_sensor.fullmatch(name) or whole.fullmatch(name)):
            fields = {field: text.strip() for field, text in found.groupdict().items()}
            wild = [text for at, text in enumerate(found.groups(), 1) if at not in whole.groupindex.values()]
            matches.append(
                Match(folder / Path(name).expanduser(), name, fields, tuple(text.strip("/") for text in wild))
            )
    if not matches:
        there = f"There is, for example, {min(met)!r}." if met else "That folder is empty or missing."
        raise DataError(
            f"No file matches {key} = {pattern!r} in {folder}. {there} Paths start from the study file."
        )
    return matches


def compile_pattern(pattern: str, key: str) -> re.Pattern[str]:
    tokens = _TOKEN.split(pattern)
    if len(tokens) // 2 > _MAX_TOKENS:
        raise OptionError(f"{key} has over {_MAX_TOKENS} placeholders and wildcards. Use fewer.")
    parts: list[str] = []
    for at, token in enumerate(tokens):
        name = token[1:-1]
        if at % 2 == 0:
            parts.append(re.escape(token))
        elif token.startswith("*"):
            parts.append("((?:[^/]+/)*)" if token == "**/" else "([^/]*?)")
        elif name not in PLACEHOLDERS:
            known = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
            raise OptionError(f"{key} has the unknown placeholder {token}. Use {known} or *.")
        else:
            first = f"(?P<{name}>[^/]+?)"
            parts.append(f"(?P={name})" if first in parts else first)
    return re.compile("".join(parts), re.IGNORECASE)


def _below(folder: Path, parent: str, level: str) -> Iterator[str]:
    path = folder / Path(parent).expanduser()
    if level == "**":
        for root, folders, _ in os.walk(path):
            folders[:] = [name for name in folders if not is_hidden(name)]
            yield parent + "".join(f"{part}/" for part in Path(root).relative_to(path).parts)
    elif path.is_dir():
        yield from (parent + entry.name for entry in path.iterdir() if not is_hidden(entry.name))
