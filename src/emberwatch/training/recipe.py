"""The settings of a training run, and the named recipes."""

from dataclasses import dataclass, fields, replace
from typing import Any

from emberwatch.errors import EmberwatchError


@dataclass(frozen=True)
class Augmentation:
    """Probabilities, unless a name says otherwise. Scale, position and exposure always vary."""

    mosaic: float = 0.5
    mixup: float = 0
    horizontal_flip: float = 0.5
    vertical_flip: float = 0
    rotation_degrees: float = 0
    hue_degrees: float = 0
    saturation_range: tuple[float, float] = (0.6, 1.4)
    grey: float = 0
    blur_and_jpeg: float = 0
    close_up: float = 0
    zoom_range: tuple[float, float] = (0.75, 1.35)
    mosaic_zoom_range: tuple[float, float] = (0.85, 1.6)
    conditions: float = 0
    """Of each of glare, haze, darkness, infrared and a burnt-in clock."""
    sharpen: float = 0
    paste: float = 0
    """Of small flames and their look-alikes being pasted in."""
    quarter_turn: float = 0
    """Of a picture lying on a side or upside down, as some cameras are mounted."""
    half_width: float = 0
    """Of a picture being squeezed as a recorder's 1080N is."""


@dataclass(frozen=True)
class Recipe:
    network: str = "ember"
    size: int = 384
    batch: int = 16
    epochs: int = 40
    minutes: float | None = None
    """Wall-clock time that the schedule is fitted into. It replaces `epochs`."""
    patience: int = 30
    """Stop after this many epochs without a better val score."""
    validate_every: int = 1
    seed: int = 0
    pretrained: bool = True
    multi_scale: bool = True
    scales: tuple[float, ...] = (2 / 3, 5 / 6, 1, 4 / 3, 5 / 3)
    """The sizes that `multi_scale` trains at, as rising multiples of `size`."""
    optimiser: str = "adamw"
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    frozen_statistics: bool = False
    """Batch norm keeps those of the starting weights, which a few pictures would only spoil."""
    start_share: float = 0
    """Of the starting weights in those that are scored and kept, so that less is forgotten."""
    nwd_pixels: float | None = None
    """NWD's constant. The training set's mean box size by default."""
    box_free_weight: int = 1
    """Of the loss in pictures without boxes. A box there is false, and not just unlabelled."""
    hard_share: float = 0
    """Of the pictures without boxes: those that fool the first weights most come oftener."""
    scene_pattern: str | None = None
    """The part of a file name that pictures of one scene share, as a regular expression."""
    augmentation: Augmentation = Augmentation(grey=0.06, blur_and_jpeg=0.1, close_up=0.4)


_PAPER_SCHEDULE = Recipe(
    size=640,
    epochs=300,
    patience=100,
    multi_scale=False,
    optimiser="sgd",
    learning_rate=0.01,
    weight_decay=5e-4,
)
RECIPES = {
    "ember": Recipe(),
    "add-classes": Recipe(batch=8, scales=(0.625, 0.75, 0.875, 1)),
    "fine-tune": Recipe(
        batch=8,
        scales=(0.625, 0.75, 0.875, 1),
        learning_rate=1e-4,
        weight_decay=0,
        frozen_statistics=True,
        start_share=0.4,
        augmentation=Augmentation(
            mosaic=0.6,
            mixup=0.2,
            rotation_degrees=8,
            hue_degrees=6,
            grey=0.06,
            blur_and_jpeg=0.15,
            close_up=0.4,
        ),
    ),
    "camera": Recipe(
        size=512,
        scales=(0.75, 0.875, 1, 1.25),
        learning_rate=1.2e-3,
        box_free_weight=3,
        hard_share=0.25,
        weight_decay=0.08,
        augmentation=Augmentation(
            hue_degrees=4,
            grey=0.04,
            blur_and_jpeg=0.12,
            close_up=0.3,
            zoom_range=(0.9, 1.6),
            mosaic_zoom_range=(1.15, 2.5),
            conditions=0.07,
            sharpen=0.5,
            paste=0.18,
        ),
    ),
    "site": Recipe(
        size=512,
        scales=(0.625, 0.75, 0.875, 1, 1.125),
        learning_rate=1.1e-3,
        box_free_weight=2,
        hard_share=0.25,
        weight_decay=0.08,
        augmentation=Augmentation(
            mosaic=0.45,
            hue_degrees=4,
            grey=0.12,
            blur_and_jpeg=0.12,
            close_up=0.3,
            zoom_range=(0.8, 1.35),
            mosaic_zoom_range=(0.9, 1.8),
            conditions=0.06,
            sharpen=0.5,
            paste=0.15,
            quarter_turn=0.15,
            half_width=0.05,
        ),
    ),
    "garden": replace(
        _PAPER_SCHEDULE,
        network="sss-yolov8n",
        augmentation=Augmentation(
            mosaic=1, mixup=0.1, vertical_flip=0.3, rotation_degrees=15, hue_degrees=5
        ),
    ),
    "small-flame": replace(
        _PAPER_SCHEDULE,
        network="bifpn-ema-yolov8n",
        augmentation=Augmentation(
            mosaic=0, vertical_flip=0.3, rotation_degrees=15, saturation_range=(1, 1)
        ),
    ),
}


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """A recipe that 0.1.0 stored with a run, with the settings that it did not have yet."""
    return stored | {"augmentation": {"quarter_turn": 0, "half_width": 0} | stored["augmentation"]}


def stored_recipe(identity: dict[str, Any]) -> Recipe:
    def made(kind: Any, values: dict[str, Any]) -> Any:
        known = {key: values[key] for key in values.keys() & {f.name for f in fields(kind)}}
        return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in known.items()})

    return made(Recipe, identity | {"augmentation": made(Augmentation, identity["augmentation"])})


def named_recipe(name: str, **changes: Any) -> Recipe:
    """A recipe, with those of `changes` that are not `None`."""
    if name not in RECIPES:
        raise EmberwatchError(f"no recipe is named {name!r}; choose from {', '.join(RECIPES)}")
    return replace(RECIPES[name], **{k: v for k, v in changes.items() if v is not None})
