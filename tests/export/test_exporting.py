import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from hypothesis import given
from hypothesis import strategies as st

from harlab.errors import DataError, ExportError, MissingExtraError, OptionError
from harlab.export import LiteModel, export_model
from harlab.export.checking import compare, windows_to_check
from harlab.export.emitters import EMITTERS
from harlab.export.identity import Identity
from harlab.models.layers import Dense, Flatten
from harlab.models.network import Network
from harlab.models.recipe import FAMILIES


def test_an_export_reports_what_it_measured(model, windows_for, tmp_path):
    windows = windows_for(model, 300)
    exported = export_model(model, tmp_path / "new", int8=True, check=windows)
    assert set((tmp_path / "new").iterdir()) == {exported.path, exported.card}
    found, expected = LiteModel.read(exported.path)(windows), model.network(windows)
    assert (exported.size, exported.windows) == (exported.path.stat().st_size, 300)
    assert exported.largest_difference == pytest.approx(np.abs(found - expected).max(), abs=1e-5)
    assert exported.equal_labels == (found.argmax(axis=1) == expected.argmax(axis=1)).mean()
    assert exported.path.name in str(exported)


def test_int8_is_far_smaller_and_leaves_the_float_file_alone(make_model, tmp_path):
    model = make_model(conv=(128, 128))
    whole, small = (export_model(model, tmp_path, int8=int8) for int8 in (False, True))
    assert small.size < 0.3 * whole.path.stat().st_size


def test_a_model_always_gives_the_same_bytes_and_none_of_its_origin(model, tmp_path):
    first, second = (export_model(model, tmp_path / folder) for folder in "ab")
    assert first.path.read_bytes() == second.path.read_bytes()
    for private in (model.origin.study, *model.origin.fingerprints):
        assert private.encode() not in first.path.read_bytes() + first.card.read_bytes()


@pytest.mark.parametrize("options", [{}, {"int8": True}, {"format": "keras"}])
def test_a_slightly_wrong_export_is_refused_and_replaces_nothing(model, tmp_path, monkeypatch, options):
    export_model(model, tmp_path, **options)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    right = EMITTERS[Flatten]
    monkeypatch.setitem(EMITTERS, Flatten, lambda *arguments: right(*arguments) * 1.002)
    with pytest.raises(ExportError, match="differ from the model's"):
        export_model(model, tmp_path, **options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_answers_that_are_not_numbers_are_refused(model, windows_for):
    windows = windows_for(model)
    answers = model.network(windows)
    answers[3] = np.nan
    with pytest.raises(ExportError):
        compare(model.network, windows, [answers], int8=False)


def test_int8_may_tip_near_ties_but_not_clear_labels(make_model, tmp_path):
    base = make_model(channels=("unused", "used"), length=1, signature={"classes": ("a", "b")})
    windows = np.array([[[0], [-1]], [[0], [1]]] * 10, np.float32)

    def exported(lead):
        # Beside a weight of 1000, the only one that matters rounds to zero.
        layer = Dense(np.array([[1000, 0], [lead, 0]], np.float32), np.zeros(2, np.float32), relu=False)
        network = Network(None, np.zeros(2, np.float32), np.ones(2, np.float32), (layer,))
        return export_model(replace(base, network=network), tmp_path, int8=True, check=windows)

    assert exported(0.05).equal_labels == 0.5
    with pytest.raises(ExportError, match="change 10 of the 20 labels"):
        exported(1)


def test_made_up_windows_are_seeded_and_plausible_and_hold_the_hard_cases(model):
    windows = windows_to_check(model, None)
    np.testing.assert_array_equal(windows, windows_to_check(model, None))
    spread = np.ptp(windows, axis=2).max(axis=1)
    assert min((spread == 0).sum(), ((spread > 0) & (spread < 0.05)).sum(), (spread > 3).sum()) > 50
    np.testing.assert_allclose(np.linalg.norm(windows[spread < 0.05, :3], axis=1), 9.81, atol=0.05)
    assert ((windows[:, 1, 0] == 0) & (windows[:, 2, 0] < 0)).any()  # face down, on the cut of the roll angle


@pytest.mark.parametrize(
    "check", [np.zeros((0, 6, 20)), np.zeros((3, 20, 6)), np.zeros((6, 20)), np.full((1, 6, 20), np.nan)]
)
def test_windows_that_cannot_check_anything_are_refused(model, tmp_path, check):
    with pytest.raises(DataError, match="window"):
        export_model(model, tmp_path, check=check)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "onnx"}, "tflite or keras"),
        ({"format": "keras", "int8": True}, "Only the tflite"),
        ({"name": "n" * 300}, "cannot be written"),
    ],
)
def test_options_that_cannot_work_are_refused(model, tmp_path, options, message):
    with pytest.raises(OptionError, match=message):
        export_model(model, tmp_path, **options)


def test_a_file_in_place_of_the_folder_is_kept(model, tmp_path):
    (taken := tmp_path / "taken").write_text("mine")
    with pytest.raises(OptionError, match="cannot be written"):
        export_model(model, taken)
    assert taken.read_text() == "mine"


@pytest.mark.parametrize("label", ["two\nlines", "two\rlines"])
def test_a_label_with_a_line_break_is_refused(make_model, tmp_path, label):
    with pytest.raises(ExportError, match="line break"):
        export_model(make_model(signature={"classes": ("sit", label)}), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("family", "options", "expected"),
    [
        ("mlp", {}, "watch_steps-mlp-1.tflite"),
        ("cnn", {"name": "../my-app v1.2", "version": "2.0"}, "my_app_v1_2-cnn-2_0.tflite"),
        ("lstm", {"name": "tug", "int8": True}, "tug_int8-cnn-lstm-1.tflite"),
        ("cnn-lstm", {"name": "...", "version": 3}, "model-cnn-lstm-3.tflite"),
    ],
)
def test_file_names(make_model, tmp_path, family, options, expected):
    assert export_model(make_model(family), tmp_path, **options).path == tmp_path / expected


@given(st.text(), st.text(), st.sampled_from(FAMILIES), st.booleans())
def test_ml_kit_can_parse_any_file_name(name, version, family, int8):
    stem, suffix = Identity(name, version, "").file_name(family, "tflite", int8=int8).split(".")
    assert (stem.split("-")[1], suffix) == ("mlp" if family == "mlp" else "cnn", "tflite")
    assert not set(stem) & set('/\\:*?"<>| \n\0')


def test_labels_lie_where_androids_zip_reader_looks(model, tmp_path):
    """It follows the archive's offsets from the start of the file, and cannot inflate."""
    content = export_model(model, tmp_path).path.read_bytes()
    end_mark, directory = struct.unpack("<4s12xI2x", content[-22:])
    entry_mark, method, size, header = struct.unpack_from("<4s6xH8xI18xI", content, directory)
    assert (end_mark, entry_mark, method) == (b"PK\5\6", b"PK\1\2", 0)
    assert content[header + 30 :][: len("labels.txt") + size] == b"labels.txtsit\nwalk\nrun\n"


def test_weights_are_aligned_for_a_mapped_file(model, tmp_path):
    content = export_model(model, tmp_path).path.read_bytes()
    start, buffers = (
        np.frombuffer(content, np.uint8).ctypes.data,
        schema.ModelT.InitFromPackedBuf(content).buffers,
    )
    assert {(buffer.data.ctypes.data - start) % 16 for buffer in buffers[1:]} == {0}


def test_the_independent_reader_finds_the_metadata(make_model, windows_for, old_runtime, tmp_path):
    model = make_model(signature={"classes": ("assis", "marche rapide", "走る")})
    path = export_model(model, tmp_path, name="tug", version="1.2", author="Gait lab").path
    found = old_runtime(path, windows_for(model, 1))
    metadata = found["metadata"]
    assert [metadata[key] for key in ("name", "version", "author")] == ["tug", "1.2", "Gait lab"]
    (graph,) = metadata["subgraph_metadata"]
    (samples,), (scores,) = graph["input_tensor_metadata"], graph["output_tensor_metadata"]
    assert samples["description"].startswith("20 samples at 50 Hz of each of: acc_x (m/s²), acc_y")
    assert scores["associated_files"] == [{"name": "labels.txt", "type": "TENSOR_AXIS_LABELS"}]
    assert found["labels"] == "assis\nmarche rapide\n走る\n"


@pytest.mark.parametrize(("format", "missing", "extra"), [("tflite", "flatbuffers", "lite"), ("keras",) * 3])
def test_a_missing_extra_says_what_to_install(model, tmp_path, monkeypatch, format, missing, extra):
    for module in ("lite.writing", "lite.flatbuffer", "keras_graph"):
        monkeypatch.delitem(sys.modules, f"harlab.export.{module}", raising=False)
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(MissingExtraError, match=rf'pip install ".\[{extra}\]"'):
        export_model(model, tmp_path, format=format)


def test_importing_the_package_loads_no_runtime():
    code = (
        "import sys, harlab.export; print({'keras', 'ai_edge_litert', 'flatbuffers', 'jax'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
