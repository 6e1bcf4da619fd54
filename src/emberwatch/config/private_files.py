"""Small JSON files that hold secrets, and so stay out of the store."""

import json
from pathlib import Path
from typing import Any

from emberwatch.atomic import replacing
from emberwatch.errors import InputError


def read_private(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, RecursionError):
        raise InputError(path, "damaged: it is not a JSON object") from None


def write_private(path: Path, content: dict[str, Any]) -> None:
    """Readable by its owner alone, and replaced whole or not at all."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as staged:
        staged.touch(mode=0o600)
        staged.write_text(json.dumps(content, indent=1))
