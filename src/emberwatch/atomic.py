"""Writing a file or a folder whole, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which replaces `target` if the block ends without an error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", dir=target.parent) as scratch:
        yield (staged := Path(scratch, "new" + target.suffix))
        if staged.is_file():
            with staged.open("rb+") as file:
                os.fsync(file.fileno())
        staged.replace(target)
