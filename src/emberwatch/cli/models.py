"""`emberwatch models`."""

from typing import Annotated

from typer import Argument, Option

from emberwatch.cli.options import Json
from emberwatch.cli.output import emit, say


def models(
    names: Annotated[list[str] | None, Argument(show_default="all that the papers compare")] = None,
    classes: Annotated[int, Option(min=1)] = 2,
    as_json: Json = False,
) -> None:
    """List the networks, with their parameters, GFLOPs at 640 px and size in FP16."""
    from emberwatch.nets.cost import cost
    from emberwatch.nets.variants import BASES
    from emberwatch.training.experiments.grids import GRIDS

    compared = (name for grid in GRIDS.values() for name in grid.networks)
    costs = {name: cost(name, classes) for name in names or dict.fromkeys([*BASES, *compared])}
    if not as_json:
        say(f"{'name':<28}{'parameters':>12}{'GFLOPs':>8}{'FP16 MB':>9}")
    for name, (parameters, gflops, fp16_mb) in costs.items():
        if as_json:
            emit({"name": name} | costs[name]._asdict())
        else:
            say(f"{name:<28}{parameters:>12,}{gflops:>8.1f}{fp16_mb:>9.1f}")
