"""Recordings that are no plain table: folders, zips, JSON and devices' own binary files."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from harlab.data.limits import MAX_JSON_BYTES, MAX_STUDY_BYTES
from harlab.errors import DataError, needs_extra
from harlab.tables import File, FrameTable, Table, open_table

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".parquet", ".xlsx", ".json", ".cwa", ".gt3x")


def is_bundle(file: File) -> bool:
    return file.is_dir() or file.suffix.lower() == ".zip"


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def members(bundle: File) -> list[File]:
    """The files of a folder or zip that may be recordings. A lone folder within it is entered."""
    if isinstance(bundle, Path) and not bundle.is_dir():
        try:
            bundle = zipfile.Path(bundle)
        except zipfile.BadZipFile as error:
            raise DataError(f"{bundle} is damaged or no zip file. Copy or export it again.") from error
        if any(part.flag_bits & 1 for part in bundle.root.filelist):
            raise DataError(f"{bundle.root.filename} needs a password. Unpack it first.")
    entries: list[File] = [entry for entry in bundle.iterdir() if not is_hidden(entry.name)]
    files = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in SUFFIXES]
    folders = [entry for entry in entries if entry.is_dir()]
    if len(folders) == 1 and not files:
        return members(folders[0])
    if not any(map(size_of, files)):
        raise DataError(f"{bundle} holds no recording. harlab looks for {', '.join(SUFFIXES)}.")
    return sorted(filter(size_of, files), key=lambda file: file.name)


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def open_recording(file: File, name: str) -> Table:
    decode = DECODERS.get(file.suffix.lower())
    if decode and file.is_file():
        return FrameTable.of(decode(file, name), name)
    return open_table(file, name=name)


def _edge_impulse(file: File, name: str) -> pd.DataFrame:
    if size_of(file) > MAX_JSON_BYTES:
        raise DataError(f"{name} is over {MAX_JSON_BYTES >> 20} MB, the limit for JSON. Export it as CSV.")
    try:
        payload = json.loads(file.read_bytes())["payload"]
        names = [
            f"{sensor['name']} ({sensor.get('units', '')})".removesuffix(" ()")
            for sensor in payload["sensors"]
        ]
        values = np.array(payload["values"], dtype=np.float64).reshape(len(payload["values"]), len(names))
        time = np.arange(len(values)) * float(payload["interval_ms"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DataError(
            f"{name} is not Edge Impulse JSON, with payload.interval_ms, sensors and values ({error!r}). "
            "Export other JSON as CSV, and describe it with the keys columns, time, rate and units."
        ) from error
    return pd.DataFrame(np.column_stack([time, values]), columns=["time (ms)", *names])


def _axivity(file: File, name: str) -> pd.DataFrame:
    with needs_extra("devices", f"Reading {name}"):
        from cwa_reader_rs import read_cwa_file  # type: ignore[import-untyped, unused-ignore]
    with _decoding(file, name) as path:
        frame: pd.DataFrame = read_cwa_file(path, include_magnetometer=False)
    units = {"acc": "g", "gyro": "deg/s"}
    return frame.rename(
        columns={
            f"{sensor}_{axis}": f"{sensor}_{axis} ({units[sensor]})" for sensor in units for axis in "xyz"
        }
    )


def _actigraph(file: File, name: str) -> pd.DataFrame:
    with needs_extra("devices", f"Reading {name}"):
        from pygt3x.reader import FileReader  # type: ignore[import-untyped, unused-ignore]
    with _decoding(file, name) as path, FileReader(path) as reader:
        frame = reader.to_pandas()
    frame = frame[~frame["IdleSleepMode"]]  # The library fills the device's sleep with its last sample.
    index = pd.to_datetime((frame.index.to_numpy() * 1e6).round(), unit="us").rename("time")
    return pd.DataFrame(frame[["X", "Y", "Z"]].to_numpy(), index, [f"acc_{axis} (g)" for axis in "xyz"])


@contextmanager
def _decoding(file: File, name: str) -> Iterator[str]:
    """Yield a path on disk, and turn a decoder's failure into a message."""
    size = size_of(file)
    if isinstance(file, Path) and zipfile.is_zipfile(file):
        size = sum(part.file_size for part in zipfile.ZipFile(file).filelist)
    if 8 * size > MAX_STUDY_BYTES:
        raise DataError(f"{name} would need over {MAX_STUDY_BYTES >> 30} GB of memory. Export it as CSV.")
    with tempfile.TemporaryDirectory() as folder:
        path = file if isinstance(file, Path) else Path(folder, "recording" + file.suffix)
        if path is not file:
            with file.open("rb") as packed, path.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        try:
            yield str(path)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            raise DataError(
                f"{name} cannot be decoded ({error!r}). Download it from the device again."
            ) from error


DECODERS: dict[str, Callable[[File, str], pd.DataFrame]] = {
    ".json": _edge_impulse,
    ".cwa": _axivity,
    ".gt3x": _actigraph,
}
