"""The result store: one SQLite file, in which each fit is committed as soon as it ends."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic import JsonValue

from harlab.errors import ResultFolderError
from harlab.inference.bouts import Decisions
from harlab.study.layout import Layout
from harlab.study.manifest import Manifest
from harlab.study.scoring import Answers, Score

FORMAT = 1
NAME = "fits.sqlite"

_APPLICATION = int.from_bytes(b"harl")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE manifest (json TEXT);
CREATE TABLE layouts (source TEXT PRIMARY KEY, npz BLOB);
CREATE TABLE plan (key BLOB, source TEXT, model TEXT, fold TEXT, repeat INT, size INT, full INT, trained INT);
CREATE TABLE fits (
    key BLOB PRIMARY KEY, scores TEXT, chosen TEXT, inner_score REAL, seconds REAL,
    hardware TEXT, precision TEXT
) WITHOUT ROWID;
CREATE TABLE answers (key BLOB PRIMARY KEY, windows BLOB);
CREATE TABLE failures (key BLOB PRIMARY KEY, message TEXT);
COMMIT;
"""
_ANSWER_TYPES = ("<f4", "<i2", "<f2", "<i2")  # confidence, label, crossing, unsmoothed label


@dataclass(frozen=True, slots=True)
class Task:
    """One fit to make. Subjects are given by their position in the study."""

    key: bytes
    source: str
    model: str
    fold: str
    repeat: int
    size: int  # the training subjects that the split chose; a source may lack some of them
    full: bool  # whether to keep its answer for each window
    train: tuple[int, ...]
    test: tuple[int, ...]
    seed: int


@dataclass(frozen=True)
class Done:
    key: bytes
    scores: list[Score]
    answers: Answers | None
    chosen: dict[str, JsonValue]
    inner_score: float
    seconds: float
    hardware: str
    precision: str


@dataclass(frozen=True)
class Failed:
    key: bytes
    message: str


class Store:
    """Fits are never removed: one that the current plan does not name waits for a study that does."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def missing(self, tasks: Sequence[Task]) -> list[Task]:
        """The tasks still to do. Of those that share a key, one does the work of all."""
        fits, answers = (
            {key for (key,) in self.rows(f"SELECT key FROM {table}")} for table in ("fits", "answers")
        )
        return list({t.key: t for t in tasks if t.key not in (answers if t.full else fits)}.values())

    def begin(self, manifest: Manifest, layouts: Mapping[str, Layout], tasks: Sequence[Task]) -> None:
        """Make this the folder's study."""
        if any(
            json.loads(text)["kind"] != manifest.kind for (text,) in self.rows("SELECT json FROM manifest")
        ):
            raise ResultFolderError(
                "`harlab run` and `harlab evaluate` cannot share a result folder: one would replace the "
                "other's tables. Choose a new folder."
            )
        plan = ((t.key, t.source, t.model, t.fold, t.repeat, t.size, t.full, len(t.train)) for t in tasks)
        with self._db as db:
            for table in ("manifest", "layouts", "plan", "failures"):
                db.execute(f"DELETE FROM {table}")
            db.execute("INSERT INTO manifest VALUES (?)", [manifest.model_dump_json()])
            db.executemany(
                "INSERT INTO layouts VALUES (?, ?)", ((s, one.to_bytes()) for s, one in layouts.items())
            )
            db.executemany("INSERT INTO plan VALUES (?, ?, ?, ?, ?, ?, ?, ?)", plan)

    def add(self, outcomes: Sequence[Done | Failed]) -> None:
        with self._db as db:
            for one in outcomes:
                if isinstance(one, Failed):
                    db.execute("REPLACE INTO failures VALUES (?, ?)", (one.key, one.message))
                    continue
                texts = json.dumps(one.scores, separators=",:"), json.dumps(one.chosen)  # type: ignore[arg-type]
                row = one.key, *texts, one.inner_score, one.seconds, one.hardware, one.precision
                db.execute("REPLACE INTO fits VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                if one.answers:
                    db.execute("REPLACE INTO answers VALUES (?, ?)", (one.key, _packed(one.answers)))

    def rows(self, query: str) -> list[Any]:
        return self._db.execute(query).fetchall()


def _packed(answers: Answers) -> bytes:
    made = answers.decisions
    arrays = zip((made.confidence, made.label, made.crossing, answers.unsmoothed), _ANSWER_TYPES, strict=True)
    return zlib.compress(b"".join(np.asarray(array, kind).tobytes() for array, kind in arrays), 1)


def unpacked(content: bytes) -> Answers:
    raw, sizes = (
        zlib.decompress(content),
        np.cumsum([0, *(np.dtype(kind).itemsize for kind in _ANSWER_TYPES)]),
    )
    count = len(raw) // sizes[-1]
    confidence, label, crossing, unsmoothed = (
        np.frombuffer(raw, kind, count, count * before)
        for kind, before in zip(_ANSWER_TYPES, sizes, strict=False)
    )
    return Answers(Decisions(label, confidence, crossing), unsmoothed)


def check_ours(folder: Path) -> None:
    """Refuse a folder that holds anything but hidden files, unless it is a result folder."""
    if not folder.exists() or (folder / NAME).is_file():
        return
    if not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ResultFolderError(f"{folder} is not empty and holds no harlab results. Choose a new folder.")


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """The store of a new or existing result folder, for one run at a time."""
    check_ours(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise ResultFolderError(
            f"Another run is using {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise ResultFolderError(
            f"{folder} cannot be written: {error.strerror}. Choose another folder."
        ) from error
    with lock, _connected(folder) as db:
        if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            db.executescript(_SCHEMA)
        _check_format(db, folder)
        yield Store(db)


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """The store as it is now, also while a run adds to it."""
    if not (folder / NAME).is_file():
        raise ResultFolderError(f"{folder} holds no harlab results. Give the folder that --out named.")
    with _connected(folder) as db:
        db.execute("BEGIN")
        _check_format(db, folder)
        yield Store(db)


@contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(folder / NAME, timeout=60)) as db:
            yield db
    except sqlite3.OperationalError as error:
        raise ResultFolderError(
            f"{folder / NAME}: {error}. The fits stored so far are safe. Make room on the disk, or make the "
            "folder writable, and give the same command again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise ResultFolderError(
            f"{folder / NAME} is damaged or not harlab's: {error}. Choose a new folder."
        ) from error


def _check_format(db: sqlite3.Connection, folder: Path) -> None:
    application, found = (
        db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if application != _APPLICATION:
        raise ResultFolderError(f"{folder / NAME} is not a harlab result store. Choose another folder.")
    if found > FORMAT:
        raise ResultFolderError(
            f"{folder} has format {found}, and this harlab reads up to {FORMAT}. Upgrade harlab."
        )
