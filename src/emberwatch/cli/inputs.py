"""The files that a command's paths stand for."""

import os
from collections.abc import Set
from pathlib import Path

from emberwatch.address import Address
from emberwatch.cli.output import Failures
from emberwatch.errors import InputError
from emberwatch.media.files import media_files


def expand(
    paths: list[str], suffixes: Set[str], failures: Failures, skip: Path | None = None
) -> list[tuple[str, Path]]:
    """Each file as the user would write it, with its place under the folder that was given.

    `skip` is a subfolder to leave out, because results are written there.
    """
    files = []
    for given in paths:
        folder = Path(given)
        if "://" in given and not folder.exists():
            stream = Address.parse(given).shown
            failures.add(InputError(stream, "this takes files; for a stream, use `watch`"))
            continue
        if not folder.is_dir():
            files.append((given, Path(folder.name)))
            continue
        inside = [path.relative_to(folder) for path in media_files(folder, suffixes)]
        if skip and folder.resolve() in skip.resolve().parents:
            results = skip.resolve().relative_to(folder.resolve())
            inside = [path for path in inside if not path.is_relative_to(results)]
        if not inside:
            failures.add(InputError(given, "this folder holds nothing that the command can read"))
        files += [(os.path.join(given, path), path) for path in inside]
    return files
