"""Each target's files, read as that target would read them."""

import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from PIL import Image
from support import run, shapes_dataset

from emberwatch import Detector, EmberwatchError, watch
from emberwatch.detect.model_file import SHIPPED_CHECKPOINT
from emberwatch.detections import iou
from emberwatch.media.scaling import resize
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.export import targets


def outputs(path, pixels):
    session = onnxruntime.InferenceSession(path)
    (only,) = session.get_inputs()
    assert (only.type, only.shape) == ("tensor(float)", [1, 3, *pixels.shape[:2]])
    return session.run(None, {only.name: np.float32(pixels / 255).transpose(2, 0, 1)[None]})


def best_of_checkpoint(pixels):
    return next(iter(Checkpoint.load(SHIPPED_CHECKPOINT).predictor().unscaled(pixels)))


def test_frigate_gets_one_tensor_of_centres_sizes_and_probabilities(tmp_path, fire_pixels):
    result = run("export", "--for", "frigate", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    folder = tmp_path / "frigate"
    settings = yaml.safe_load((folder / "frigate.yml").read_text())
    labels = (folder / "labels.txt").read_text().split()
    assert settings["objects"]["track"] == labels == ["fire", "smoke"]
    assert settings["model"]["width"] == settings["model"]["height"] == 320
    pixels = resize(fire_pixels[:, 220:580], 320, 320)
    (table,) = outputs(folder / "emberwatch.onnx", pixels)
    assert table.shape == (1, 6, 2100)
    x, y, width, height, *scores = table[0, :, table[0, 4:].max(axis=0).argmax()]
    label, score, box = best_of_checkpoint(pixels)
    assert (labels[np.argmax(scores)], max(scores)) == (label, pytest.approx(score, abs=1e-3))
    corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    assert np.clip(corners, 0, 320) == pytest.approx(box, abs=0.1)


@pytest.mark.parametrize(("target", "name"), [("jetson", "trtexec"), ("rk3588", "emberwatch")])
def test_boards_get_a_float_graph_of_one_shape_in_opset_13(tmp_path, fire_pixels, target, name):
    data = shapes_dataset(tmp_path / "data")
    targets.export_for(target, SHIPPED_CHECKPOINT, [data], tmp_path / "out", 384)
    model = onnx.load(path := tmp_path / f"out/{name}.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert [opset.version for opset in model.opset_import] == [13]
    assert not {"Shape", "Range", "QuantizeLinear"} & {node.op_type for node in model.graph.node}
    boxes, scores = outputs(path, pixels := resize(fire_pixels, 384, 224))
    best = boxes[0, scores[0].max(axis=1).argmax()].clip(0, (384, 224) * 2)
    assert best == pytest.approx(best_of_checkpoint(pixels).box, abs=0.1)
    if target == "rk3588":
        names = (tmp_path / "out/calibration.txt").read_text().split()
        assert [Image.open(tmp_path / "out" / name).size for name in names] == [(384, 224)] * 8
    else:
        assert "fire" in Detector(tmp_path / "out/emberwatch.onnx")(fire_pixels).labels
        nodes = onnx.load(tmp_path / "out/emberwatch.onnx").graph.node
        assert [node.op_type for node in nodes if "pixels" in node.input] == ["Cast"]


def test_a_raspberry_pi_gets_a_model_that_onnx_runtime_runs_in_int8(
    tmp_path, fire_pixels, detector
):
    targets.export_for("raspberry-pi", SHIPPED_CHECKPOINT, [], tmp_path)
    found = Detector(tmp_path / "emberwatch.onnx", backend="onnxruntime")(fire_pixels)
    assert iou(found.boxes, detector(fire_pixels).boxes[:1]).max() > 0.8
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "fused.onnx"), 3
    onnxruntime.InferenceSession(tmp_path / "emberwatch.onnx", options)
    kinds = [node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node]
    assert (kinds.count("Conv"), kinds.count("DequantizeLinear")) == (3, 3)  # The head's outputs.


def test_a_file_that_disagrees_with_the_checkpoint_is_not_written(tmp_path, monkeypatch):
    real = targets._run_fixed
    monkeypatch.setattr(targets, "_run_fixed", lambda session, pixels: real(session, pixels[::-1]))
    with pytest.raises(EmberwatchError, match="not written: its boxes overlap"):
        targets.export_for("frigate", SHIPPED_CHECKPOINT, [], tmp_path / "out")
    assert not (tmp_path / "out").exists()


RKNN_STAND_IN = """
import numpy, onnxruntime

class RKNNLite:
    def load_rknn(self, path):
        self.session = onnxruntime.InferenceSession(open(path, "rb").read())
        return 0

    def init_runtime(self):
        return 0

    def inference(self, inputs, data_format):
        assert (inputs[0].dtype, data_format) == (numpy.uint8, ["nhwc"])
        images = inputs[0].transpose(0, 3, 1, 2) / numpy.float32(255)
        return self.session.run(None, {"images": images})
"""


def test_an_rk3588s_file_runs_in_detect_and_watch(
    tmp_path, fire_pixels, fire_video, detector, monkeypatch
):
    targets.export_for("rk3588", SHIPPED_CHECKPOINT, [], tmp_path)
    model = (tmp_path / "emberwatch.onnx").rename(tmp_path / "emberwatch.rknn")
    with pytest.raises(EmberwatchError, match="rknn-toolkit-lite2"):
        Detector(model)
    (tmp_path / "rknnlite").mkdir()
    (tmp_path / "rknnlite/api.py").write_text(RKNN_STAND_IN)
    monkeypatch.syspath_prepend(tmp_path)
    board = Detector(model)
    assert board.info.thresholds == Checkpoint.load(SHIPPED_CHECKPOINT).info.thresholds
    for pixels in (fire_pixels, fire_pixels[:, 160:]):
        flames = (each(pixels).of_classes({"fire"}).boxes[:1] for each in (board, detector))
        assert iou(*flames) > 0.6
    assert "alarm" in [event["event"] for event in watch(fire_video, model=model)]
