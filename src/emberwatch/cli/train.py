"""`emberwatch train`, `average`, `train-second-look` and `ablate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from emberwatch.cli.options import Data, Model
from emberwatch.cli.output import say
from emberwatch.training.experiments.grids import GRIDS
from emberwatch.training.recipe import RECIPES, named_recipe

_RECIPE_HELP = f"One of {', '.join(RECIPES)}. It sets every option that you leave out."

Epochs = Annotated[int | None, Option(min=1)]
Size = Annotated[int | None, Option(help="The size that the model will run at.")]
Batch = Annotated[int | None, Option(min=1, help="Pictures a step, over all processes.")]
ValidateEvery = Annotated[int | None, Option(min=1, help="In epochs.")]
Pretrained = Annotated[
    bool | None, Option(help="Start from ImageNet weights, where there are any.")
]
MultiScale = Annotated[bool | None, Option(help="Train at several sizes round --size.")]
ScenePattern = Annotated[
    str | None,
    Option(help="A regular expression for the part of a file name that a scene's pictures share."),
]
NwdPixels = Annotated[
    float | None, Option(min=0.1, help="NWD's constant.", show_default="the mean box size")
]
Device = Annotated[str | None, Option(show_default="cuda if there is one, else cpu")]


def train(
    data: Data,
    out: Annotated[Path, Option(help="A run found there is resumed.")] = Path("runs/train"),
    network: Annotated[
        str | None, Option("--network", "--model", help="A name from `emberwatch models`.")
    ] = None,
    recipe: Annotated[
        str | None, Option(help=_RECIPE_HELP, show_default="ember, or with --weights fine-tune")
    ] = None,
    weights: Annotated[
        Path | None, Option(help="Start from this checkpoint, or from `shipped`.")
    ] = None,
    check_on: Annotated[
        list[Path] | None, Option(help="With --weights, score before and after on this set too.")
    ] = None,
    epochs: Epochs = None,
    minutes: Annotated[
        float | None, Option(min=0.01, help="Fit the schedule into this time instead.")
    ] = None,
    size: Size = None,
    batch: Batch = None,
    learning_rate: Annotated[float | None, Option(min=0)] = None,
    patience: Annotated[
        int | None, Option(min=1, help="Stop after this many epochs without a better val score.")
    ] = None,
    validate_every: ValidateEvery = None,
    pretrained: Pretrained = None,
    multi_scale: MultiScale = None,
    nwd_pixels: NwdPixels = None,
    scene_pattern: ScenePattern = None,
    seed: Annotated[int | None, Option(min=0)] = None,
    device: Device = None,
    workers: Annotated[
        int | None, Option(min=0, help="Processes that build batches.", show_default="automatic")
    ] = None,
) -> None:
    """Train a detector on labelled pictures."""
    if epochs and minutes:
        raise BadParameter("give --epochs or --minutes, not both")
    if check_on and not weights:
        raise BadParameter("--check-on compares with --weights")
    from emberwatch.detect.model_file import SHIPPED_CHECKPOINT
    from emberwatch.training.checkpoint import Checkpoint
    from emberwatch.training.distributed import join_process_group
    from emberwatch.training.fine_tuning import map50, recipe_for
    from emberwatch.training.trainer import Trainer

    options: dict[str, Any] = {
        "network": network,
        "epochs": epochs,
        "minutes": minutes,
        "size": size,
        "batch": batch,
        "learning_rate": learning_rate,
        "patience": patience,
        "validate_every": validate_every,
        "pretrained": pretrained,
        "multi_scale": multi_scale,
        "nwd_pixels": nwd_pixels,
        "scene_pattern": scene_pattern,
        "seed": seed,
    }
    start = SHIPPED_CHECKPOINT if weights == Path("shipped") else weights
    settings = (
        recipe_for(start, data, out, recipe, options)
        if start
        else named_recipe(recipe or "ember", **options)
    )
    # Before training, so that a set that cannot be read wastes none.
    general = map50(start, check_on) if start and check_on else None
    with join_process_group(device) as group:
        trainer = Trainer(data, settings, out, group, start)
        best = trainer.train(workers)
    if not group.is_main:
        return
    if start:
        if added := Checkpoint.load(start).unknown(trainer.info.classes):
            say(f"Added {', '.join(added)}. The weights for the other classes are unchanged")
        before, after = map50(start, data), map50(best, data)
        say(f"mAP50 on this data's val: {before:.3f} before, {after:.3f} after")
        if check_on:
            say(f"mAP50 on --check-on: {general:.3f} before, {map50(best, check_on):.3f} after")
        elif not added:
            say("What it may have forgotten was not measured; give --check-on with a general set")
        if not trainer.state.best_epoch:
            say("Training made it no better, so the best checkpoint has the starting weights")
    say(f"Best checkpoint: {best}")


def average(
    checkpoints: Annotated[list[Path], Argument(help="Name one again to give it more weight.")],
    out: Annotated[Path, Option(help="The checkpoint to write.")],
) -> None:
    """Average a fine-tuned checkpoint with its start, which often does better than either."""
    from emberwatch.training.checkpoint import average as average_weights

    average_weights(checkpoints).save(out)
    say(f"Wrote {out}")


def train_second_look(
    data: Data,
    out: Annotated[Path, Option(help="The file to write.")] = Path("second_look.onnx"),
    model: Model = None,
    scene_pattern: ScenePattern = None,
    pretrained: Annotated[bool, Option(help="Start from DINOv2's weights.")] = True,
) -> None:
    """Fit the second look to a detector's own true and false boxes."""
    from emberwatch.training.second_look import train_second_look as fit

    say(f"Wrote {out}, from {fit(data, model, out, scene_pattern, pretrained)} crops")


def ablate(
    grid: Annotated[str, Argument(help=f"One of {', '.join(GRIDS)}.")],
    data: Data,
    out: Annotated[Path | None, Option(show_default="runs/ablate/GRID")] = None,
    score_on: Annotated[
        list[Path] | None, Option(help="Whose val and test to report.", show_default="all --data")
    ] = None,
    only: Annotated[list[str] | None, Option(help="Train only this row. Repeatable.")] = None,
    seeds: Annotated[int, Option(min=1, help="Runs for each row.")] = 1,
    recipe: Annotated[str | None, Option(help=_RECIPE_HELP, show_default="the paper's")] = None,
    epochs: Epochs = None,
    size: Size = None,
    batch: Batch = None,
    validate_every: ValidateEvery = None,
    pretrained: Pretrained = None,
    multi_scale: MultiScale = None,
    nwd_pixels: NwdPixels = None,
    device: Device = None,
) -> None:
    """Train every row of a paper's tables alike, and write the tables. Rerun it to resume."""
    if grid not in GRIDS:
        raise BadParameter(f"choose a grid from {', '.join(GRIDS)}")
    networks = GRIDS[grid].networks
    if not set(only or []) <= set(networks):
        raise BadParameter(f"the rows of {grid} are {', '.join(networks)}")
    from emberwatch.training.distributed import join_process_group
    from emberwatch.training.experiments.ablation import Ablation

    settings = named_recipe(
        recipe or GRIDS[grid].recipe,
        epochs=epochs,
        size=size,
        batch=batch,
        validate_every=validate_every,
        pretrained=pretrained,
        multi_scale=multi_scale,
        nwd_pixels=nwd_pixels,
    )
    out = out or Path("runs/ablate", grid)
    ablation = Ablation(GRIDS[grid], data, score_on or data, settings, out)
    with join_process_group(device) as group:
        if group.is_main:
            ablation.claim_folder()
        for seed in range(seeds):
            for network in only or networks:
                ablation.run_row(network, seed, group)
    if group.is_main:
        for line in ablation.report().splitlines():
            say(line)
        say(f"Tables, CSV and curves are in {out}")
