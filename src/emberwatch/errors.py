"""The errors that users are shown, each as one line."""

import traceback
from os import PathLike
from pathlib import Path


class EmberwatchError(Exception):
    """Something that the user can put right. Commands print it without a traceback."""


class RefusedError(EmberwatchError):
    """What a person asked for does not fit how things stand."""


class InputError(EmberwatchError):
    """A file or stream cannot be used."""

    def __init__(self, source: str | PathLike[str], cause: str | Exception) -> None:
        self.source = str(source)
        # The full text of an OS or FFmpeg error repeats the address, password included.
        self.cause = " ".join(str(getattr(cause, "strerror", None) or cause).split())
        super().__init__(self.source, self.cause)

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


def require_file(path: str | PathLike[str]) -> None:
    """Name the plain reasons why a file is unusable, which parsers report obscurely."""
    try:
        size = Path(path).stat().st_size
    except OSError as error:
        raise InputError(path, error) from None
    if Path(path).is_dir():
        raise InputError(path, "this is a folder, not a file")
    if size == 0 and Path(path).is_file():
        raise InputError(path, "the file is empty")


def require_type(name: str, value: object, wanted: str, *kinds: type) -> None:
    """For the arguments of the Python API."""
    if not isinstance(value, kinds):
        raise EmberwatchError(f"`{name}` must be {wanted}, not {type(value).__name__}")


def internal_error(error: BaseException) -> str:
    """Where a bug struck. The exception's own text is left out, as it may quote a password."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error ({type(error).__name__} at {Path(place.filename).name}:{place.lineno})"
