"""Whether a fire has become more than what somebody acknowledged."""

import numpy as np

from emberwatch.alarm.incidents import Sighting
from emberwatch.detections import Box, area, intersection
from emberwatch.panel.record import Progress

_TIMES = 2.5
_LEAST_MORE = {"fire": 0.001, "smoke": 0.02}
_MOST_MORE = 0.25
"""Of the view. What already fills much of it cannot multiply."""
_WORTH_NOTING = 1.1
_MAX_FLAMES = 64


def note(shown: Progress, sighting: Sighting) -> bool:
    """Add to what there is to see of an unanswered fire, and say whether anything was new."""
    larger = {
        label: extent
        for label, extent in sighting.extents.items()
        if extent > _WORTH_NOTING * shown.extents.get(label, 0)
    }
    flames = [box for box in sighting.flames if _share_known(box, shown) < 0.5]
    shown.extents |= larger
    shown.flames = (shown.flames + flames)[-_MAX_FLAMES:]
    return bool(larger or flames)


def beyond(shown: Progress, sighting: Sighting) -> str | None:
    """In what way it is worse, if it is."""
    if shown.flames and any(_share_known(box, shown) < 0.1 for box in sighting.flames):
        return "there is flame in another place"
    for label, extent in sighting.extents.items():
        known = shown.extents.get(label, 0)
        if extent > min(_TIMES * known + _LEAST_MORE.get(label, 0.02), known + _MOST_MORE):
            grown = "there is far more smoke" if label == "smoke" else "the fire has grown"
            return f"{grown} since it was acknowledged"
    return None


def _share_known(box: Box, shown: Progress) -> float:
    new, known = np.array([box]), np.array(shown.flames).reshape(-1, 4)
    return float(intersection(new, known).max(initial=0) / area(new[0]))
