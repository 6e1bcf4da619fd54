"""Whether what is in a box moves as fire does. Flames flicker, smoke drifts, lamps stand still."""

from collections import deque

import numpy as np

from emberwatch.detections import Detections, Floats, Pixels

# In grey levels: what sensor noise and compression give, and what is plainly alive.
_FLICKER_RANGE = (2.0, 7.0)
_SPECK_FLICKER_RANGE = (2.0, 5.0)
_DRIFT_RANGE = (2.0, 6.0)
_SAMPLES_ACROSS = 48
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_WARM, _WARM_SHARE = 60, 0.1


class Motion:
    """One camera's last few looks: in grey, or for specks in colour."""

    def __init__(self, specks: bool = False) -> None:
        # Only a few of a speck's pixels flicker at a time, so it gets longer and needs less.
        self._flicker_looks = 3 if specks else 2
        self._flicker_range = _SPECK_FLICKER_RANGE if specks else _FLICKER_RANGE
        self._views: deque[Pixels] = deque(maxlen=3 if specks else 5)

    def remember(self, view: Pixels) -> None:
        if self._views and self._views[-1].shape != view.shape:
            self._views.clear()
        self._views.append(view)

    def is_repeat(self, view: Pixels, detections: Detections) -> bool:
        """Whether it is the last picture again, but for a clock at its top or bottom."""
        if not self._views or self._views[-1].shape != view.shape:
            return False
        caption = len(view) // 10
        boxes = detections.boxes.astype(int)
        parts = [np.s_[caption:-caption, :], *(np.s_[y1:y2, x1:x2] for x1, y1, x2, y2 in boxes)]
        return all(np.array_equal(view[part], self._views[-1][part]) for part in parts)

    def liveliness(self, view: Pixels, detections: Detections, if_unknown: float = 1) -> Floats:
        """From 0 to 1 for each box, given in `view`'s pixels."""
        result = np.full(len(detections), float(if_unknown))
        if len(self._views) < 2 or self._views[-1].shape != view.shape:
            return result
        for index, (label, _, box) in enumerate(detections):
            left, top, right, bottom = np.clip(box, 0, np.tile(view.shape[1::-1], 2) - 1).astype(
                int
            )
            step = 1 + max(right - left, bottom - top) // _SAMPLES_ACROSS
            inside = slice(top, bottom + 1, step), slice(left, right + 1, step)
            series = np.array([each[inside] for each in (*self._views, view)], np.float32)
            if series.ndim == 4:
                series = _own_pixels(series) if label == "fire" else series @ _LUMA
            if label == "fire":
                # Up and down again. A light that passes or approaches changes one way only.
                steps = np.diff(series, axis=0)[-self._flicker_looks :]
                flicker = (np.abs(steps).sum(axis=0) - np.abs(steps.sum(axis=0))) / 2
                # Of a whole box a tenth must, as it has background too. Of warm pixels, a quarter.
                result[index] = np.interp(
                    np.percentile(flicker, 75 if flicker.ndim == 1 else 90),
                    self._flicker_range,
                    (0, 1),
                )
            else:
                # Over a second, in a good part of the box, and not just the camera's exposure.
                change = series[-1] - series[0]
                drift = np.abs(change - np.median(change))
                result[index] = np.interp(np.percentile(drift, 75), _DRIFT_RANGE, (0, 1))
        return result


def _own_pixels(series: Floats) -> Floats:
    """In grey. Where a box holds something warm, that itself must flicker, not what is by it."""
    warmth = (series[..., 0] - series[..., 2]).max(axis=0)
    warm = warmth > max(_WARM, warmth.max() / 2)
    return (series[:, warm] if warm.mean() >= _WARM_SHARE else series) @ _LUMA
