"""`emberwatch user`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer, prompt

from emberwatch.cli.options import DataDir
from emberwatch.cli.output import say
from emberwatch.cli.site import load_settings

if TYPE_CHECKING:
    from emberwatch.console.accounts import Accounts

app = Typer(help="Who may use the console.", no_args_is_help=True, rich_markup_mode=None)

Config = Annotated[Path | None, Option(help="A settings file, to take the data folder from.")]


def _accounts(config: Path | None, data_dir: Path | None) -> "Accounts":
    from emberwatch.console.accounts import Accounts

    return Accounts(load_settings([str(config)] if config else [], data_dir=data_dir).data_dir)


@app.command()
def add(name: str, config: Config = None, data_dir: DataDir = None) -> None:
    """Add a user, or set a new password. It is asked for, or read from standard input."""
    if sys.stdin.isatty():
        password = prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    _accounts(config, data_dir).set_password(name.strip(), password)


@app.command()
def remove(name: str, config: Config = None, data_dir: DataDir = None) -> None:
    """Remove a user, with their sessions and tokens."""
    _accounts(config, data_dir).remove(name)


@app.command()
def token(name: str, config: Config = None, data_dir: DataDir = None) -> None:
    """Print a new bearer token, with which a program acts as this user."""
    say(_accounts(config, data_dir).new_token(name))


@app.command("list")
def list_users(config: Config = None, data_dir: DataDir = None) -> None:
    """List the users."""
    for name in _accounts(config, data_dir).all():
        say(name)
