"""The smallest flame that a camera would catch. The figures are from benchmarks/small_flames.py."""

import math

_LEAST_PIXELS = 12
_SHARE = 16 / 1920
"""Of the picture's longer side."""


def smallest_flame(size: tuple[int, int], metres: float | None, degrees: float | None) -> str:
    """`degrees` is the lens's angle across the picture."""
    pixels = max(_LEAST_PIXELS, round(_SHARE * max(size)))
    text = f"about {pixels} px high"
    if metres and degrees:
        across = 2 * metres * math.tan(math.radians(degrees) / 2)
        text += f", or {100 * across * pixels / size[0]:.0f} cm at {metres:g} m"
    return text
