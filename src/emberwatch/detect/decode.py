"""From a network's candidates to the boxes that are reported."""

import cv2
import numpy as np

from emberwatch.detections import Detections, Floats, area

NMS_IOU = 0.5
MAX_DETECTIONS = 100


def select_boxes(
    boxes: Floats,
    scores: Floats,
    thresholds: Floats,
    classes: tuple[str, ...],
    width: int,
    height: int,
) -> Detections:
    """Keep the best of each cluster of candidates, class by class, best first.

    `boxes` is (n, 4), `scores` is (n, classes) and `thresholds` is (classes,).
    """
    # The scalar comparison is several times faster than broadcasting over two columns.
    rows, class_ids = np.divmod(np.flatnonzero(scores >= thresholds.min()), len(classes))
    inside = np.clip(boxes[rows], 0, np.array([width, height, width, height], np.float32))
    found = Detections(inside, scores[rows, class_ids], class_ids, classes)
    if not len(found):
        return found
    found = found.select((found.scores >= thresholds[class_ids]) & (area(inside) > 0))
    corner_and_size = found.boxes.astype(np.float64)
    corner_and_size[:, 2:] -= corner_and_size[:, :2]
    kept = cv2.dnn.NMSBoxesBatched(
        corner_and_size,  # type: ignore[arg-type]
        found.scores,  # type: ignore[arg-type]
        found.class_ids.astype(np.int32),  # type: ignore[arg-type]
        0.0,
        NMS_IOU,
    )
    return found.select(np.asarray(kept, np.intp)[:MAX_DETECTIONS])
