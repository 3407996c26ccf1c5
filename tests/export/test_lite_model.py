import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import Builder
from scipy.special import softmax

from harlab.errors import DataError, ModelFileError
from harlab.export import LiteModel, export_model
from harlab.export.lite.flatbuffer import File
from harlab.export.lite.graph import LiteGraph

POPULATE = """
import sys, flatbuffers
from tflite_support import metadata, metadata_schema_py_generated as m
root, graph = m.ModelMetadataT(), m.SubGraphMetadataT()
scores, labels = m.TensorMetadataT(), m.AssociatedFileT()
root.name, root.version, root.author, root.subgraphMetadata = "Posture", "v2", "Gait lab", [graph]
graph.inputTensorMetadata, graph.outputTensorMetadata = [m.TensorMetadataT()], [scores]
labels.name, scores.associatedFiles = "labels.txt", [labels]
builder = flatbuffers.Builder(0)
builder.Finish(root.Pack(builder), b"M001")
populator = metadata.MetadataPopulator.with_model_file(sys.argv[1])
populator.load_metadata_buffer(builder.Output())
populator.load_associated_files([sys.argv[2]])
populator.populate()
"""


@pytest.fixture(scope="module")
def own(model, tmp_path_factory):
    return export_model(model, tmp_path_factory.mktemp("own"), name="tug", version=2, author="Gait lab").path


@pytest.fixture
def foreign(tmp_path):
    """A softmax over three features, with no metadata and no labels."""
    graph = LiteGraph(file := File(), int8=False)
    graph.outputs(scores=graph.softmax(graph.input("features", (1, 3))))
    bare, builder = schema.ModelT.InitFromPackedBuf(file.pack(b"none")), Builder()
    bare.metadata = None
    builder.Finish(bare.Pack(builder), b"TFL3")
    (path := tmp_path / "posture-mlp.tflite").write_bytes(builder.Output())
    return path


def with_labels(path, content):
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("labels.txt", content)
    return path


def test_an_own_export_describes_itself(model, own):
    lite = LiteModel.read(own)
    assert (lite.name, lite.version, lite.author) == ("tug", "2", "Gait lab")
    assert (lite.labels, lite.input_shape, lite.signature) == (
        ("sit", "walk", "run"),
        (6, 20),
        model.signature,
    )


def test_a_classifier_packed_by_googles_tools_is_described_and_run(foreign, old_python):
    (labels := foreign.with_name("labels.txt")).write_text("lying\nsitting\nstanding\n")
    subprocess.run([old_python, "-c", POPULATE, foreign, labels], check=True)
    lite = LiteModel.read(foreign)
    assert (lite.name, lite.version, lite.author, lite.signature) == ("Posture", "v2", "Gait lab", None)
    assert (lite.labels, lite.input_shape) == (("lying", "sitting", "standing"), (3,))
    np.testing.assert_allclose(
        lite([[1, 2, 3], [0, 0, 0]]), softmax([[1, 2, 3], [0, 0, 0]], axis=1), atol=1e-6
    )


@pytest.mark.parametrize("text", ["a\nb\u2028é\nc", "\ufeffa\r\nb\u2028é\r\nc\r\n\r\n", "a\rb\u2028é\rc\r"])
def test_labels_are_read_however_they_were_saved(foreign, text):
    lite = LiteModel.read(with_labels(foreign, text))
    assert (lite.labels, lite.name) == (("a", "b\u2028é", "c"), "")


def test_files_that_are_no_classifier_are_refused_with_the_cause(foreign):
    with pytest.raises(ModelFileError, match="no such model file"):
        LiteModel.read(foreign.with_name("other.tflite"))
    with pytest.raises(ModelFileError, match=r"no labels\.txt"):
        LiteModel.read(foreign)
    with pytest.raises(ModelFileError, match=r"3 scores, and its labels\.txt has 2"):
        LiteModel.read(with_labels(foreign, "a\nb\n"))
    foreign.write_text("subject,label\n")
    with pytest.raises(ModelFileError, match="not a TensorFlow Lite classifier"):
        LiteModel.read(with_labels(foreign, "a\nb\nc\n"))


def test_damage_anywhere_is_refused_or_changes_no_answer(model, own, windows_for, tmp_path):
    content, windows, damaged = own.read_bytes(), windows_for(model, 3), tmp_path / "damaged.tflite"
    whole, archive = LiteModel.read(own), content.rindex(b"labels.txtsit") - 30
    for at in [*range(0, archive, 499), *range(archive, len(content))]:
        for broken in (content[:at], content[:at] + bytes([content[at] ^ 0x5A]) + content[at + 1 :]):
            damaged.write_bytes(broken)
            try:
                lite = LiteModel.read(damaged)
            except ModelFileError:
                continue
            assert at >= archive
            assert lite.labels == whole.labels
            np.testing.assert_array_equal(lite(windows), whole(windows))


def test_windows_may_be_flat_or_none_but_not_turned_or_missing(model, own, windows_for):
    lite, windows = LiteModel.read(own), windows_for(model)
    np.testing.assert_array_equal(lite(windows.reshape(len(windows), -1)), lite(np.asfortranarray(windows)))
    assert lite(windows[:0]).shape == (0, 3)
    with pytest.raises(DataError, match=r"shaped \(windows, 6, 20\), not \(40, 20, 6\)"):
        lite(windows.transpose(0, 2, 1))
    with pytest.raises(DataError, match="missing"):
        lite(windows * np.nan)


def test_threads_may_share_a_model(model, own, windows_for):
    lite, windows = LiteModel.read(own), windows_for(model, 4000)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(np.concatenate([*pool.map(lite, np.split(windows, 4))]), lite(windows))
