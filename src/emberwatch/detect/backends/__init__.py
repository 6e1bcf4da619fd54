"""The runtimes that can run a model file."""

import platform
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from emberwatch.detections import Floats, Pixels
from emberwatch.errors import EmberwatchError, InputError, require_file

BACKENDS = ("openvino", "onnxruntime")
"""Each is a library's name, and a module here with a `Session` class."""
_PICTURES_TO_REPAY_COMPILING = 400


class Session(Protocol):
    """A loaded model. It may be called from several threads."""

    metadata: Mapping[str, str]
    device: str

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]: ...


def fastest_backend(pictures: int | None = None) -> str:
    """For a job of that many pictures, or for an open-ended one."""
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    long_job = pictures is None or pictures > _PICTURES_TO_REPAY_COMPILING
    if on_x86 and long_job and find_spec("openvino") and not _has_gpu_build():
        return "openvino"
    return "onnxruntime"


def backend_for(model: Path, wanted: str | None) -> str:
    return "rknn" if model.suffix == ".rknn" else wanted or fastest_backend()


def _has_gpu_build() -> bool:
    """Asking ONNX Runtime itself would load it, for nothing on most machines."""
    from importlib.metadata import distributions

    return any(True for _ in distributions(name="onnxruntime-gpu"))


def open_session(path: Path, backend: str, threads: int | None) -> Session:
    if path.suffix == ".rknn":
        if not find_spec("rknnlite"):
            raise InputError(path, "this needs a Rockchip board: pip install rknn-toolkit-lite2")
        require_file(path)
        return import_module(f"{__name__}.rknn").Session(path)
    if backend not in BACKENDS:
        raise EmberwatchError(
            f"no back end is named {backend!r}; choose from {', '.join(BACKENDS)}"
        )
    if not find_spec(backend):
        raise EmberwatchError(f"that back end is not installed; run: pip install {backend}")
    require_file(path)
    if path.suffix == ".safetensors":
        raise InputError(path, "this is a checkpoint; make a model of it with `emberwatch export`")
    session = import_module(f"{__name__}.{backend}").Session
    try:
        return session(path.read_bytes(), threads)
    except OSError as error:
        raise InputError(path, error) from None
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise InputError(path, "truncated, or not an ONNX model") from error
