"""`emberwatch export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from emberwatch.cli.options import Size
from emberwatch.cli.output import say
from emberwatch.errors import InputError


def export(
    checkpoint: Annotated[
        Path | None,
        Argument(help="A .safetensors file from `train`.", show_default="with --for, the shipped"),
    ] = None,
    data: Annotated[
        list[Path] | None, Option(help="A dataset, to calibrate and check on. Repeatable.")
    ] = None,
    target: Annotated[
        Literal["frigate", "jetson", "rk3588", "raspberry-pi"] | None,
        Option("--for", help="Write a folder with what that takes."),
    ] = None,
    out: Annotated[
        Path | None, Option(show_default="beside the checkpoint, or a folder named as --for")
    ] = None,
    size: Size = None,
    int8: Annotated[bool, Option("--int8/--fp32")] = True,
) -> None:
    """Write a checkpoint as one ONNX file, and check on val that it still scores as well."""
    from emberwatch.detect.model_file import SHIPPED_CHECKPOINT, SHIPPED_MODEL
    from emberwatch.training.export.model import export as export_checkpoint

    if target:
        from emberwatch.training.export.targets import export_for

        if not int8 and target == "raspberry-pi":
            raise BadParameter("raspberry-pi is INT8; for FP32, leave out --for")
        out = out or Path(target)
        for check in export_for(target, checkpoint or SHIPPED_CHECKPOINT, data or [], out, size):
            say(check)
        say(f"Wrote {out}")
        return
    if not (checkpoint and data):
        raise BadParameter("give a checkpoint and --data, or give --for")
    beside = checkpoint.with_suffix(".onnx")
    if not out and beside.resolve() == SHIPPED_MODEL.resolve():
        raise InputError(beside, "is the model that `watch` uses; give --out")
    out = out or beside
    scores = export_checkpoint(checkpoint, data, out, size, int8).scores
    say(
        f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB): val mAP50 {scores['val']['map50']:.3f}, "
        f"against the checkpoint's {scores['checkpoint_val_map50']:.3f}"
    )
