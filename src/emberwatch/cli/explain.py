"""`emberwatch explain`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from emberwatch.cli.options import Size
from emberwatch.cli.output import say


def explain(
    picture: Annotated[Path, Argument()],
    model: Annotated[
        list[Path] | None,
        Option(help="A .safetensors checkpoint. Repeat it to compare.", show_default="the shipped"),
    ] = None,
    label: Annotated[str | None, Option("--label", "--class", help="Only this class.")] = None,
    detection: Annotated[int | None, Option(min=1, help="Only the nth best detection.")] = None,
    layer: Annotated[Literal["neck", "backbone"], Option(help="Whose outputs to map.")] = "neck",
    size: Size = None,
    out: Path = Path("runs/explain.png"),
) -> None:
    """Draw Grad-CAM heat maps of what made a model answer as it did."""
    from emberwatch.detect.model_file import SHIPPED_CHECKPOINT
    from emberwatch.media.drawing import draw, tint
    from emberwatch.media.files import unused_path
    from emberwatch.media.pictures import read_picture
    from emberwatch.media.scaling import shrink
    from emberwatch.media.sheets import save_sheet
    from emberwatch.training.checkpoint import Checkpoint
    from emberwatch.training.experiments.gradcam import grad_cam

    pixels = shrink(read_picture(picture), max(size or 0, 1280))
    tiles = [(picture.name, pixels)]
    for path in model or [SHIPPED_CHECKPOINT]:
        saved = Checkpoint.load(path)
        heat, found = grad_cam(saved, pixels, label, detection, size, layer == "backbone")
        caption = f"{saved.info.network}, {'/'.join(path.parts[-2:]) if model else 'shipped'}"
        tiles.append((caption + ": nothing found" * (not found), draw(tint(pixels, heat), found)))
    out = unused_path(out.with_suffix(".png"))
    save_sheet(tiles, out, f"Grad-CAM for {label or 'any class'}", len(tiles), inches=6)
    say(f"Wrote {out}")
