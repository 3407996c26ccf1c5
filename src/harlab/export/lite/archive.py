"""The zip archive at the end of a `.tflite` file, which holds its labels and harlab's signature."""

import hashlib
import io
import zipfile
from collections.abc import Sequence

from harlab.data import Strict
from harlab.errors import ExportError
from harlab.models.signature import Signature

LABELS = "labels.txt"
_MANIFEST = "harlab.json"
_LARGEST_MEMBER = 2**26


class _Manifest(Strict):
    signature: Signature
    size: int  # of the flatbuffer before the archive
    sha256: str  # a flatbuffer with a damaged weight still runs


def with_archive(flatbuffer: bytes, signature: Signature) -> bytes:
    """The whole file. Android's reader needs members that are not compressed, at offsets from its start."""
    manifest = _Manifest(signature=signature, size=len(flatbuffer), sha256=_digest(flatbuffer))
    file = io.BytesIO()
    file.write(flatbuffer)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(LABELS), _lines(signature.classes))
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest.model_dump_json())
    return file.getvalue()


def read_archive(content: bytes) -> tuple[tuple[str, ...], Signature | None]:
    """The labels, and the signature if harlab wrote the file."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise ValueError(f"no {LABELS} is packed into it")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(member.file_size > _LARGEST_MEMBER for member in archive.infolist()):
            raise ValueError(f"a file packed into it is over {_LARGEST_MEMBER >> 20} MB")
        # As on Android, only CR and LF end a line, which is so for bytes and not for text.
        labels = tuple(line.decode("utf-8-sig") for line in archive.read(LABELS).rstrip(b"\r\n").splitlines())
        if _MANIFEST not in archive.namelist():
            return labels, None
        manifest = _Manifest.model_validate_json(archive.read(_MANIFEST))
    if manifest.sha256 != _digest(content[: manifest.size]) or labels != manifest.signature.classes:
        raise ValueError("it has changed since harlab wrote it")
    return labels, manifest.signature


def _lines(labels: Sequence[str]) -> str:
    for label in labels:
        if "\n" in label or "\r" in label:
            raise ExportError(
                f"The label {label!r} holds a line break, and {LABELS} has one label a line. "
                "Rename it in the data, and train the model again."
            )
    return "".join(f"{label}\n" for label in labels)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
