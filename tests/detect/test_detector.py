import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from emberwatch import Detector, EmberwatchError
from emberwatch.detect.backends.onnxruntime import providers
from emberwatch.detect.decode import select_boxes
from emberwatch.detect.model_file import SHIPPED_MODEL
from emberwatch.detect.resize import fit, input_shape
from emberwatch.detections import iou
from emberwatch.media.scenes import FIRE_BASE, garden


def flame(detections):
    return next(detection for detection in detections if detection.label == "fire")


@pytest.mark.parametrize("backend", [None, "onnxruntime"])
@pytest.mark.parametrize("size", [None, 640])
def test_the_flame_is_found_where_it_is(fire_pixels, backend, size):
    detector = Detector(size=size, backend=backend)
    left, top, right, bottom = flame(detector(fire_pixels)).box
    assert 330 < left < FIRE_BASE[0] < right < 470
    assert 150 < top < 240 < 270 < bottom < 310
    assert len(detector(garden())) == 0


def test_arrays_images_and_paths_give_the_same_boxes(detector, fire_pixels, fire_picture):
    expected = detector(fire_pixels).to_json()
    image = Image.fromarray(fire_pixels)
    mirrored_view = fire_pixels[..., ::-1].copy()[..., ::-1]
    for form in (
        image,
        fire_picture,
        str(fire_picture),
        np.asarray(image.convert("RGBA")),
        mirrored_view,
    ):
        assert detector(form).to_json() == expected


def test_boxes_are_in_the_pixels_of_the_picture_given(detector, fire_pixels):
    large = fire_pixels.repeat(6, axis=0).repeat(6, axis=1)
    small_box, large_box = (np.array([flame(detector(p)).box]) for p in (fire_pixels, large))
    assert iou(small_box * 6, large_box) > 0.8


def test_results_do_not_depend_on_earlier_pictures_or_other_threads(fire_pixels):
    pictures = [fire_pixels, garden(), fire_pixels[:, 200:], fire_pixels[100:]]
    expected = [Detector()(picture).to_json() for picture in pictures]
    detector = Detector()
    with ThreadPoolExecutor(4) as pool:
        assert [found.to_json() for found in pool.map(detector, pictures * 5)] == expected * 5


@pytest.mark.parametrize(
    "array", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 9, 3), np.uint8)]
)
def test_arrays_that_are_not_pictures_are_refused(detector, array):
    with pytest.raises(EmberwatchError, match="RGB uint8"):
        detector(array)


@pytest.mark.parametrize(
    "options", [{"size": 0}, {"size": 10**6}, {"confidence": 40}, {"backend": "x"}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(EmberwatchError, match=r"must be from|choose from"):
        Detector(**options)


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [({}, "not a model that Emberwatch wrote"), ({"emberwatch": '{"format": 2}'}, "newer")],
)
@pytest.mark.parametrize("backend", [None, "onnxruntime"])
def test_foreign_and_newer_models_are_refused(tmp_path, metadata, cause, backend):
    model = onnx.load(SHIPPED_MODEL)
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(EmberwatchError, match=f"other.onnx: .*{cause}"):
        Detector(tmp_path / "other.onnx", backend=backend)


def test_the_inference_libraries_do_not_start_telemetry(tmp_path, fire_picture):
    """With telemetry on, each writes a client id under the home folder before it sends."""
    home = tmp_path / "home"
    home.mkdir()
    script = (
        "import sys; sys.addaudithook(lambda e, a: e.startswith('socket.') and print(e));"
        "from emberwatch import Detector;"
        "[Detector(backend=b)(sys.argv[1]) for b in (None, 'onnxruntime')];"
        "import os; print(os.environ['ORT_DISABLE_TELEMETRY'],"
        " os.environ['OPENVINO_TELEMETRY_OPTOUT'], 'torch' in sys.modules)"
    )
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    output = subprocess.check_output([sys.executable, "-c", script, fire_picture], env=environment)
    assert output.split() == [b"1", b"1", b"False"]
    assert list(home.rglob("*")) == []


@given(st.integers(1, 9000), st.integers(1, 9000), st.integers(1, 40))
def test_the_input_shape_keeps_the_picture_s_proportions(width, height, steps):
    shape = input_shape(width, height, 32 * steps)
    assert max(shape) == 32 * steps
    for side, original in zip(shape, (width, height), strict=True):
        assert side % 32 == 0
        assert side == 32 or abs(side - original * 32 * steps / max(width, height)) <= 16.001


@given(st.integers(0, 7), st.integers(0, 7))
def test_shrinking_does_not_skip_a_small_light(x, y):
    pixels = np.zeros((512, 512, 3), np.uint8)
    pixels[200 + y, 200 + x] = 255
    assert fit(pixels, 64).max() > 0


def test_overlapping_boxes_suppress_their_own_class_only_and_stay_in_the_picture():
    candidates = np.array([[-5, 0, 50, 50], [0, 0, 52, 50], [60, 60, 120, 90]], np.float32)
    scores = np.array([[0.9, 0.1], [0.8, 0.7], [0.35, 0.35]], np.float32)
    found = select_boxes(candidates, scores, np.array([0.3, 0.4]), ("fire", "smoke"), 100, 100)
    assert [(row.label, row.box) for row in found] == [
        ("fire", (0, 0, 50, 50)),
        ("smoke", (0, 0, 52, 50)),
        ("fire", (60, 60, 100, 90)),
    ]


def test_threads_that_start_together_do_not_deadlock():
    script = (
        "import numpy, emberwatch, emberwatch.parallel as p; d = emberwatch.Detector(threads=1);"
        "print(len(list(p.in_threads(d, [numpy.zeros((64, 64, 3), 'u1')] * 16, 8))))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120).strip() == b"16"


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_that_is_decoded_small_gives_boxes_in_its_own_pixels(
    tmp_path, detector, fire_pixels, orientation
):
    upright, exif = Image.fromarray(fire_pixels).resize((4001, 2251)), Image.Exif()
    exif[0x0112] = orientation
    stored = upright.rotate(90 * (orientation == 6), expand=True)
    stored.save(tmp_path / "a.jpg", quality=97, subsampling=0, exif=exif)
    found, size = detector.read(tmp_path / "a.jpg")
    assert size == (4001, 2251)
    assert iou(detector(upright).boxes[:1], found.boxes).max() > 0.85


def test_gpu_providers_come_first_and_tensorrt_gets_no_int8_file(tmp_path, monkeypatch):
    names = [f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "Azure", "CPU")]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: names)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert [name for name, _ in providers(SHIPPED_MODEL.read_bytes())] == names[1::2]
    assert [name for name, _ in providers(b"a float graph")] == [*names[:2], names[3]]
