"""`emberwatch export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emberwatch.cli.options import Data, Size
from emberwatch.cli.output import say


def export(
    checkpoint: Annotated[Path, Argument(help="A .safetensors file from `train`.")],
    data: Data,
    out: Annotated[Path | None, Option(show_default="beside the checkpoint")] = None,
    size: Size = None,
    int8: Annotated[bool, Option("--int8/--fp32")] = True,
) -> None:
    """Write a checkpoint as one ONNX file, and check on val that it still scores as well."""
    from emberwatch.training.export import export as export_checkpoint

    out = out or checkpoint.with_suffix(".onnx")
    scores = export_checkpoint(checkpoint, data, out, size, int8).scores
    say(
        f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB): val mAP50 {scores['val']['map50']:.3f}, "
        f"against the checkpoint's {scores['checkpoint_val_map50']:.3f}"
    )
