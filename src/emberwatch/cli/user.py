"""`emberwatch user`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer, prompt

from emberwatch.cli.options import Config, DataDir
from emberwatch.cli.output import say
from emberwatch.cli.site import existing_site

if TYPE_CHECKING:
    from emberwatch.console.accounts import Accounts

app = Typer(help="Who may use the console.", no_args_is_help=True, rich_markup_mode=None)


def _accounts(config: Path | None, data_dir: Path | None) -> "Accounts":
    from emberwatch.console.accounts import Accounts

    return Accounts(existing_site(config, data_dir).data_dir)


@app.command()
def add(
    name: str,
    role: Annotated[
        Literal["viewer", "operator", "admin"] | None,
        Option(show_default="admin, or the one they have"),
    ] = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Add a user, or set a new password. It is asked for, or read from standard input."""
    accounts = _accounts(config, data_dir)
    if sys.stdin.isatty():
        password = prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    accounts.set_password(name.strip(), password, role)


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
