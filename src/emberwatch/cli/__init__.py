"""The `emberwatch` command. Each subcommand imports what it needs when it runs."""

import sys
from typing import Annotated

import typer

from emberwatch.cli import (
    benchmark,
    cluster,
    dataset,
    detect,
    discover,
    evaluate,
    explain,
    export,
    learn,
    models,
    records,
    replay,
    site,
    train,
    user,
    watch,
)
from emberwatch.cli.output import complain, say
from emberwatch.errors import EmberwatchError, InputError

_EXTRAS = {
    "distributed": "cluster",
    **dict.fromkeys("torch huggingface_hub timm safetensors onnx onnxscript".split(), "train"),
}

app = typer.Typer(
    help="An early fire and smoke alarm for the cameras you already have.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks could show a camera's password.
    rich_markup_mode=None,
)
for command in (
    watch.demo,
    watch.watch,
    site.init,
    discover.discover,
    site.doctor,
    site.drill,
    records.report,
    records.backup,
    records.restore,
    benchmark.benchmark,
    replay.replay,
    detect.detect,
    train.train,
    train.average,
    train.train_second_look,
    learn.learn,
    evaluate.evaluate,
    export.export,
    models.models,
    train.ablate,
    explain.explain,
):
    app.command()(command)
app.command("import")(discover.import_cameras)
app.add_typer(cluster.app, name="cluster")
app.add_typer(dataset.app, name="dataset")
app.add_typer(user.app, name="user")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"emberwatch {version('emberwatch')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except EmberwatchError as error:
        complain(error)
    except OSError as error:
        complain(InputError(error.filename, error) if error.filename else error)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        extra = _EXTRAS[error.name]
        complain(f'this needs the {extra} extra; add it with: pip install "emberwatch[{extra}]"')
    sys.exit(1)
