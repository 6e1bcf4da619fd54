"""`emberwatch cluster`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from emberwatch.cli.output import say

app = Typer(help="Setting up several machines.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def tls(
    folder: Annotated[Path, Argument(help="Where Dask reads its settings.")] = Path(
        "~/.config/dask"
    ),
) -> None:
    """Make Dask on this machine encrypt, and admit only machines that have the same key."""
    from emberwatch.service.cluster.certificates import set_up_tls

    key = set_up_tls(folder.expanduser())
    say(f"Dask now uses the key in {key}. Keep it secret, and use tls:// addresses.")
    say("On every other machine, copy that file into Dask's folder, and run this command there.")
