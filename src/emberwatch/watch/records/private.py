"""Small JSON files that hold secrets, and so stay out of the store."""

import json
import os
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from emberwatch.errors import InputError


def read_private(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise InputError(path, "damaged: it is not a JSON object") from None


def write_private(path: Path, content: dict[str, Any]) -> None:
    """Readable by its owner alone, and replaced whole or not at all."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=path.parent, suffix=".partial", delete=False) as file:
        try:
            json.dump(content, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)
        finally:
            Path(file.name).unlink(missing_ok=True)
