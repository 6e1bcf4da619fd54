"""`emberwatch train`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from emberwatch.cli.options import Data
from emberwatch.cli.output import say
from emberwatch.training.recipe import Recipe


def train(
    data: Data,
    out: Annotated[Path, Option(help="The run's folder. A run found there is resumed.")] = Path(
        "runs/train"
    ),
    epochs: Annotated[int | None, Option(min=1, show_default=str(Recipe.epochs))] = None,
    minutes: Annotated[
        float | None, Option(min=0.01, help="Fit the schedule into this time instead.")
    ] = None,
    size: Annotated[int, Option(help="The size that the model will run at.")] = Recipe.size,
    batch: Annotated[int, Option(min=1)] = Recipe.batch,
    learning_rate: Annotated[float, Option(min=0)] = Recipe.learning_rate,
    patience: Annotated[
        int, Option(min=1, help="Stop after this many epochs without a better val score.")
    ] = Recipe.patience,
    validate_every: Annotated[int, Option(min=1, help="In epochs.")] = Recipe.validate_every,
    pretrained: Annotated[
        bool, Option(help="Start from an ImageNet backbone, downloaded once.")
    ] = Recipe.pretrained,
    multi_scale: Annotated[
        bool, Option(help="Train at 2/3 to 5/3 of --size.")
    ] = Recipe.multi_scale,
    seed: Annotated[int, Option(min=0)] = Recipe.seed,
    device: Annotated[str | None, Option(show_default="cuda if there is one, else cpu")] = None,
    workers: Annotated[
        int | None, Option(min=0, help="Processes that build batches.", show_default="automatic")
    ] = None,
) -> None:
    """Train a detector on labelled pictures."""
    if epochs and minutes:
        raise BadParameter("give --epochs or --minutes, not both")
    from emberwatch.training.learner import choose_device
    from emberwatch.training.loop import Run

    recipe = Recipe(
        epochs=epochs or Recipe.epochs,
        minutes=minutes,
        size=size,
        batch=batch,
        learning_rate=learning_rate,
        patience=patience,
        validate_every=validate_every,
        pretrained=pretrained,
        multi_scale=multi_scale,
        seed=seed,
    )
    best = Run(data, recipe, out, choose_device(device)).train(workers)
    say(f"Best checkpoint: {best}")
