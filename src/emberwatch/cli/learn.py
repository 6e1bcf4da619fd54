"""`emberwatch learn`."""

import shutil
from pathlib import Path
from typing import Annotated
from zipfile import BadZipFile, ZipFile

from typer import Argument, Option

from emberwatch.cli.output import say
from emberwatch.cli.train import Device
from emberwatch.errors import InputError


def learn(
    site: Annotated[Path, Argument(help="The console's site.zip, or a YOLO dataset.")],
    data: Annotated[list[Path], Option(help="A YOLO dataset of fires. Repeatable.")],
    out: Annotated[Path, Option(help="The model file to write.")] = Path("site.onnx"),
    minutes: Annotated[float, Option(min=0.01)] = 15,
    device: Device = None,
) -> None:
    """Fine-tune the shipped model on a site's marked frames. It must find no fewer fires."""
    from emberwatch.detect.model_file import SHIPPED_MODEL
    from emberwatch.training import site_learning
    from emberwatch.training.distributed import join_process_group

    folder = out.with_suffix(".run")
    if out.exists() or out.suffix != ".onnx":
        raise InputError(out, "--out must be a new file whose name ends in .onnx")
    if site.suffix.lower() == ".zip":
        try:
            with ZipFile(site) as archive:
                archive.extractall(site := folder / "site")
        except BadZipFile:
            raise InputError(site, "truncated, or not a ZIP file") from None
    pictures = site_learning.held_out(site, data)
    with join_process_group(device) as group:
        candidate = site_learning.learn(site, data, folder, minutes, group)
    results = (site_learning.measure(model, *pictures) for model in (SHIPPED_MODEL, candidate))
    comparison = site_learning.Comparison(*results)
    for name, result in comparison._asdict().items():
        say(
            f"{name:7} false frames flagged {result.site_flagged} of {result.site_calm}, "
            f"fire pictures found {result.fires_found} of {result.fires}, mAP50 {result.map50:.3f}"
        )
    if comparison.objection:
        raise InputError(out, f"not written: {comparison.objection}; try more --minutes or --data")
    shutil.move(candidate, out)
    say(f"Wrote {out}. Watch with it: emberwatch watch --model {out} ...")
