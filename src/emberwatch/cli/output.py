"""Results go to standard output and complaints to standard error, a line at a time."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from emberwatch.errors import InputError


def _one_line(text: str) -> str:
    """File names may hold line breaks, terminal codes and undecodable bytes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str) -> None:
    print(_one_line(text), flush=True)


def emit(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


def remark(text: str) -> None:
    print(_one_line(text), file=sys.stderr, flush=True)


def complain(problem: Exception | str) -> None:
    remark(f"emberwatch: {problem}")


class Failures:
    """Reports each bad input as it is met, so that the others can still be processed."""

    def __init__(self) -> None:
        self._any = False

    def add(self, error: InputError) -> None:
        complain(error)
        self._any = True

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(error)

    def exit(self) -> None:
        raise typer.Exit(int(self._any))
