"""TensorFlow Lite's metadata, a flatbuffer within the model.

LiteRT ships no code for it. The numbers here are the places of fields in the tables of `metadata_schema.fbs`.
"""

from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

from harlab.export.identity import Identity
from harlab.export.lite.archive import LABELS

METADATA_NAME = "TFLITE_METADATA"

_NAME, _DESCRIPTION = 0, 1  # in every table
_VERSION, _SUBGRAPHS, _AUTHOR, _PARSER_VERSION = 2, 3, 4, 7  # ModelMetadata
_INPUTS, _OUTPUTS = 2, 3  # SubGraphMetadata
_FILES = 6  # TensorMetadata
_FILE_TYPE, _TENSOR_AXIS_LABELS = 2, 2  # AssociatedFile, and a value of that field

_Table = dict[int, "str | int | list[_Table]"]


def pack_metadata(identity: Identity, *, description: str, layout: str) -> bytes:
    """The metadata of a classifier with one input, which `layout` describes."""
    labels: _Table = {_NAME: LABELS, _FILE_TYPE: _TENSOR_AXIS_LABELS}
    samples: _Table = {_NAME: "samples", _DESCRIPTION: layout}
    answers: _Table = {_NAME: "probabilities", _DESCRIPTION: "One for each label.", _FILES: [labels]}
    root: _Table = {
        _NAME: identity.name,
        _DESCRIPTION: description,
        _VERSION: identity.version,
        _SUBGRAPHS: [{_INPUTS: [samples], _OUTPUTS: [answers]}],
        _AUTHOR: identity.author,
        _PARSER_VERSION: "1.0.0",
    }
    builder = flatbuffers.Builder()
    builder.Finish(_packed(builder, root), file_identifier=b"M001")
    return bytes(builder.Output())


def _packed(builder: flatbuffers.Builder, value: str | list[_Table] | _Table) -> Any:
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, list):
        offsets = [_packed(builder, table) for table in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    children = {at: _packed(builder, field) for at, field in value.items() if not isinstance(field, int)}
    builder.StartObject(max(value) + 1)
    for at, field in value.items():
        if at in children:
            builder.PrependUOffsetTRelativeSlot(at, children[at], 0)
        else:
            builder.PrependInt8Slot(at, field, 0)
    return builder.EndObject()


def read_identity(content: bytes) -> Identity:
    """The name, version and author in a model's metadata. Those that it lacks are empty."""
    model = schema.Model.GetRootAs(content)
    for entry in map(model.Metadata, range(model.MetadataLength())):
        if entry.Name() == METADATA_NAME.encode() and entry.Buffer() < model.BuffersLength():
            data = bytes(model.Buffers(entry.Buffer()).DataAsNumpy())
            root = flatbuffers.table.Table(data, int.from_bytes(data[:4], "little"))
            offsets = (root.Offset(4 + 2 * field) for field in (_NAME, _VERSION, _AUTHOR))
            return Identity(*(root.String(root.Pos + at).decode() if at else "" for at in offsets))
    return Identity("", "", "")
