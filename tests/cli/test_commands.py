import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import json_lines, run

from emberwatch.address import Address
from emberwatch.detect.model_file import SHIPPED_MODEL
from emberwatch.media.pictures import read_picture
from emberwatch.media.video import Video


def broken_copies(good, folder):
    """A missing, an empty and a truncated file, with the word that each message must hold."""
    missing, empty, cut = (folder / f"{name}{good.suffix}" for name in ("gone", "nil", "cut"))
    empty.touch()
    cut.write_bytes(good.read_bytes()[: good.stat().st_size // 2])
    return {missing: "No such file", empty: "empty", cut: "truncated"}


def assert_one_line_each(stderr, broken):
    lines = stderr.splitlines()
    assert len(lines) == len(broken), stderr
    for path, cause in broken.items():
        assert any(line.startswith(f"emberwatch: {path}: ") and cause in line for line in lines)


def test_detect_prints_a_line_for_each_picture_and_frame(tmp_path, fire_picture, fire_video):
    result = run("detect", "./fire.png", fire_video, "--json", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    picture, *frames = json_lines(result.stdout)
    assert "fire" in {row["label"] for row in picture.pop("detections")}
    assert picture == {"source": "./fire.png", "frame": 0, "time": 0, "width": 640, "height": 360}
    assert [(row["frame"], row["time"]) for row in frames] == [(n, n / 10) for n in range(60)]
    assert not frames[0]["detections"]
    assert frames[-1]["detections"]


def test_detect_walks_folders_and_passes_over_other_files(tmp_path, fire_picture):
    (tmp_path / "in/sub").mkdir(parents=True)
    for name in ("Å [1].PNG", "sub/火.png", "._Å [1].PNG", "Thumbs.db"):
        shutil.copy(fire_picture, tmp_path / "in" / name)
    for _ in range(2):
        result = run("detect", "in", "--json", "--save", "in/boxes", cwd=tmp_path)
        assert [row["source"] for row in json_lines(result.stdout)] == [
            "in/sub/火.png",
            "in/Å [1].PNG",
        ]
    assert (tmp_path / "in/boxes/sub/火.png").exists()


def test_save_draws_boxes_and_replaces_no_file(tmp_path, fire_picture, fire_pixels, fire_video):
    assert run("detect", fire_picture, fire_video, "--save", tmp_path).returncode == 0
    np.testing.assert_array_equal(read_picture(fire_picture), fire_pixels)
    assert (read_picture(tmp_path / "fire-2.png") != fire_pixels).any()
    with Video(Address.file(tmp_path / "woodpile.mp4")) as video:
        assert [frame.time for frame in video.frames()] == pytest.approx(np.arange(60) / 10)


def test_detect_names_each_bad_input_and_does_the_rest(tmp_path, fire_picture, fire_video):
    Image.open(fire_picture).save(tmp_path / "fire.jpg")
    Image.open(fire_picture).save(tmp_path / "fire.webp")
    broken = {}
    for good in (fire_picture, tmp_path / "fire.jpg", tmp_path / "fire.webp", fire_video):
        broken |= broken_copies(good, tmp_path)
    result = run("detect", *broken, fire_picture, "--json")
    assert result.returncode == 1
    assert_one_line_each(result.stderr, broken)
    assert [row["source"] for row in json_lines(result.stdout)] == [str(fire_picture)]


@pytest.mark.parametrize("backend", [[], ["--backend", "onnxruntime"]])
def test_a_bad_model_is_named(tmp_path, fire_video, backend):
    for path, cause in broken_copies(SHIPPED_MODEL, tmp_path).items():
        result = run("detect", fire_video, "--model", path, *backend)
        assert (result.returncode, result.stdout) == (1, "")
        assert_one_line_each(result.stderr, {path: cause})


def test_replay_names_each_bad_video_and_does_the_rest(tmp_path, fire_video):
    broken = broken_copies(fire_video, tmp_path)
    shutil.copy(fire_video, tmp_path / "gate 10:30.mp4")
    result = run("replay", *broken, "gate 10:30.mp4", "--json", cwd=tmp_path)
    assert result.returncode == 1
    assert_one_line_each(result.stderr, broken)
    (video,) = json_lines(result.stdout)
    (incident,) = video["incidents"]
    assert (video["source"], video["seconds"], incident["label"]) == ("gate 10:30.mp4", 6, "fire")
    assert 2 <= incident["start"] < incident["alarm"] < 5 < incident["end"] == 6


def test_a_url_given_for_a_file_is_refused_without_its_password():
    result = run("replay", "rtsp://admin:secret@127.0.0.1/live")
    assert (
        result.stderr
        == "emberwatch: rtsp://127.0.0.1: this takes files; for a stream, use `watch`\n"
    )


def test_every_awkward_camera_file_opens(shared_data):
    folder = shared_data / "camera-files"
    result = run("detect", folder, "--json")
    assert (result.returncode, result.stderr) == (0, "")
    opened = {row["source"] for row in json_lines(result.stdout)}
    assert opened == {str(path) for path in folder.iterdir() if path.suffix != ".csv"}


@pytest.mark.live
def test_watch_plays_a_file_and_names_the_bad_ones(tmp_path, fire_video):
    broken = broken_copies(fire_video, tmp_path)
    result = run("watch", *broken, fire_video, "--json", "--port", 0, cwd=tmp_path)
    assert result.returncode == 1
    assert_one_line_each(result.stderr[result.stderr.index("emberwatch: ") :], broken)
    events = [row["event"] for row in json_lines(result.stdout) if row["camera"] == "woodpile"]
    assert [kind for kind in events if kind != "escalate"] == ["online", "alarm", "close"]


def run_without(modules, *arguments):
    script = f"import sys; sys.modules.update(dict.fromkeys({modules})); import emberwatch.__main__"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments", [["train"], ["export", "a.safetensors"], ["evaluate", "--model", "a.safetensors"]]
)
def test_commands_that_need_pytorch_say_how_to_get_it(arguments):
    result = run_without(["torch", "onnx", "timm"], *arguments, "--data", ".")
    assert result.returncode == 1
    assert result.stderr.endswith('pip install "emberwatch[train]"\n')


def test_onnx_runtime_alone_is_enough(fire_video):
    result = run_without(["openvino", "torch", "onnx"], "replay", fire_video)
    assert "ALARM" in result.stdout
