"""The peer, Ultralytics, in an environment of its own: it is AGPL and never a dependency."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import matplotlib

HOME = Path(__file__).with_name(".peer").resolve()
PYTHON = HOME / "bin" / "python"
WORK = HOME / "work"
_PACKAGES = ["ultralytics-opencv-headless>=8.4.190", "openvino", "nncf", "onnx"]


def start(script: str, *arguments: object) -> subprocess.Popen[str]:
    """Run a script from this folder in the peer's environment, which is made on first use."""
    settings = WORK / "Ultralytics"
    if not settings.exists():
        print("Installing the peer", file=sys.stderr)
        venv.create(HOME, symlinks=True, with_pip=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", *_PACKAGES], check=True)
        settings.mkdir(parents=True)
        # It would download a font for plots that these benchmarks never draw.
        font = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        shutil.copy(font, settings / "Arial.ttf")
    quiet = {
        "YOLO_OFFLINE": "True",
        "YOLO_AUTOINSTALL": "False",
        "YOLO_VERBOSE": "False",
        "YOLO_CONFIG_DIR": str(WORK),
        "OPENVINO_TELEMETRY_OPTOUT": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    return subprocess.Popen(
        [PYTHON, Path(__file__).with_name(script).resolve(), *map(str, arguments)],
        cwd=WORK,
        env=os.environ | quiet,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
    )
