"""The one `Detections` type, and box arithmetic. Boxes are `[x1, y1, x2, y2]` in pixels."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch.errors import EmberwatchError

Floats = NDArray[np.floating[Any]]
Pixels = NDArray[np.uint8]
"""An upright RGB picture, `(height, width, 3)`."""
Box = tuple[float, float, float, float]


class Detection(NamedTuple):
    label: str
    score: float
    box: Box

    def scaled(self, x: float, y: float) -> "Detection":
        left, top, right, bottom = self.box
        return self._replace(box=(left * x, top * y, right * x, bottom * y))

    def to_json(self) -> dict[str, Any]:
        box = [round(edge, 1) for edge in self.box]
        return {"label": self.label, "score": round(self.score, 4), "box": box}


@dataclass(frozen=True, eq=False)
class Detections:
    """What is in one picture: `boxes` (n, 4), `scores` (n,) and `class_ids` (n,) into `classes`."""

    boxes: Floats
    scores: Floats
    class_ids: NDArray[np.intp]
    classes: tuple[str, ...]

    @classmethod
    def of(cls, items: "list[Detection]", classes: tuple[str, ...]) -> "Detections":
        return cls(
            np.array([item.box for item in items], np.float32).reshape(-1, 4),
            np.array([item.score for item in items], np.float32),
            np.array([classes.index(item.label) for item in items], np.intp),
            classes,
        )

    @classmethod
    def joined(cls, parts: "Sequence[Detections]") -> "Detections":
        columns = zip(*((part.boxes, part.scores, part.class_ids) for part in parts), strict=True)
        boxes, scores, class_ids = map(np.concatenate, columns)
        return cls(boxes, scores, class_ids, parts[0].classes)

    @property
    def labels(self) -> list[str]:
        return [self.classes[class_id] for class_id in self.class_ids]

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        return map(Detection, self.labels, self.scores.tolist(), map(tuple, self.boxes.tolist()))

    def select(self, which: NDArray[Any]) -> "Detections":
        """The detections picked by a mask or by an array of indices."""
        return Detections(
            self.boxes[which], self.scores[which], self.class_ids[which], self.classes
        )

    def of_classes(self, names: Collection[str]) -> "Detections":
        return self.select(np.array([label in names for label in self.labels], bool))

    def scaled(self, x: float, y: float) -> "Detections":
        boxes = self.boxes * np.array([x, y, x, y], np.float32)
        return Detections(boxes, self.scores, self.class_ids, self.classes)

    def shifted(self, x: float, y: float) -> "Detections":
        boxes = self.boxes + np.array([x, y, x, y], np.float32)
        return Detections(boxes, self.scores, self.class_ids, self.classes)

    def to_supervision(self) -> Any:
        """As a `supervision.Detections`, with the labels as its `class_name`."""
        import supervision

        return supervision.Detections(
            xyxy=self.boxes.copy(),
            confidence=self.scores.copy(),
            class_id=self.class_ids.copy(),
            data={"class_name": np.array(self.labels, str)},
        )

    @classmethod
    def from_supervision(cls, theirs: Any, classes: Sequence[str] | None = None) -> "Detections":
        """Labels are its `class_name`, or else its `class_id` in `classes`. Best come first."""
        try:
            labels = theirs.data.get("class_name")
            if labels is None:
                labels = [(classes or ())[id] for id in theirs.class_id] if len(theirs) else []
            labels = list(map(str, labels))
            scores = [1] * len(theirs) if theirs.confidence is None else theirs.confidence
            items = sorted(map(Detection, labels, scores, theirs.xyxy), key=lambda d: -d.score)
            return cls.of(items, tuple(classes or sorted(set(labels))))
        except (AttributeError, IndexError, TypeError, ValueError):
            needed = "a supervision.Detections with `class_name`, or with `class_id` and `classes`"
            raise EmberwatchError(f"expected {needed}; `classes` must have each label") from None

    def to_json(self) -> list[dict[str, Any]]:
        return [detection.to_json() for detection in self]


def area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(a: Floats, b: Floats) -> Floats:
    """Shared area of every pair: (n, 4) and (m, 4) give (n, m)."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    sides = np.maximum(sides, 0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of every pair: (n, m)."""
    shared = intersection(a, b)
    return shared / np.maximum(area(a)[:, None] + area(b) - shared, 1e-12)


def near(a: Floats, b: Floats, margin: float) -> NDArray[np.bool_]:
    """Which pairs touch once each side has moved out by `margin` of its box's size: (n, m)."""

    def grown(boxes: Floats) -> Floats:
        reach = (boxes[:, 2:] - boxes[:, :2]) * margin
        return boxes + np.hstack([-reach, reach])

    return intersection(grown(a), grown(b)) > 0
