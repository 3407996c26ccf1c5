"""A model as a `.tflite` file that meets ML Kit's contract."""

from harlab.export.emitters import emit
from harlab.export.identity import Identity
from harlab.export.lite.archive import with_archive
from harlab.export.lite.flatbuffer import File
from harlab.export.lite.graph import LiteGraph
from harlab.export.lite.metadata import pack_metadata
from harlab.models.model import Model


def to_tflite(model: Model, identity: Identity, *, int8: bool) -> bytes:
    """The file's content. The same model always gives the same bytes."""
    signature, file = model.signature, File()
    graph = LiteGraph(file, int8=int8)
    samples = graph.input("samples", (1, len(signature.channels), signature.span))
    graph.outputs(probabilities=emit(model.network, samples))
    channels = ", ".join(map("{} ({})".format, signature.channels, signature.units))
    metadata = pack_metadata(
        identity,
        description=f"Recognises activities from raw sensor samples. A harlab {model.recipe.family}.",
        layout=f"{signature.span} samples at {signature.rate:g} Hz of each of: {channels}.",
    )
    return with_archive(file.pack(metadata), signature)
