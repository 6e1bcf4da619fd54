"""A camera's own views: by day, under infrared, at each stop of a patrol."""

from dataclasses import dataclass
from typing import Any, Literal

from emberwatch.alarm.views import View
from emberwatch.pipeline.appearance import Appearance

_ALIKE, _MUCH_ALIKE = 0.22, 0.6
_LEAST_SHARPNESS = 0.45
_STEADY_SECONDS = 5.0
_VISITS_OF_A_PATROL = 2
_LOST_SECONDS = 45.0
_MAX_VIEWS = 24


@dataclass(eq=False)
class _Known:
    view: View
    sharpness: float
    colourless: bool
    number: int = 1
    """Of its stop on a patrol. One place has one number, in any light."""
    visits: int = 0

    @classmethod
    def of(cls, now: Appearance, number: int) -> "_Known":
        return cls(now.view, now.sharpness, now.colourless, number)


class KnownViews:
    def __init__(self, saved: list[list[Any]], last_number: int = 1) -> None:
        self.last_number = last_number
        """Numbers are never used again, as zones go by them."""
        self._known = [_Known(View.from_text(text), *rest) for text, *rest in saved]
        self._strange: list[_Known] = []
        """Unknown views. One that the camera keeps leaving and coming back to is a patrol's."""
        self._visited: set[_Known] = set()
        self._steady: tuple[View, float] | None = None
        self._known_at: float | None = None
        self.at_home = False
        """Whether the latest picture was of a known view, and sharp."""
        self.version = 0
        self.number = self._only_number
        """Of the view in the latest picture, if that is known."""

    def __bool__(self) -> bool:
        return bool(self._known)

    def saved(self) -> list[list[Any]]:
        return [[k.view.to_text(), k.sharpness, k.colourless, k.number] for k in self._known]

    @property
    def _only_number(self) -> int | None:
        """That of a camera that does not patrol."""
        numbers = {each.number for each in self._known} or {self.last_number}
        return numbers.pop() if len(numbers) == 1 else None

    def _new_number(self) -> int:
        self.last_number += 1
        return self.last_number

    def forget(self) -> None:
        if not self._only_number:
            self._new_number()
        self._known, self._strange, self._known_at = [], [], None
        self.version += 1

    def skip(self, time: float) -> None:
        """For a picture that is too dark or too faint to be judged."""
        self._known_at, self.at_home, self.number = time, False, self._only_number

    def observe(self, time: float, now: Appearance) -> Literal["blurred", "moved"] | None:
        self._known_at = time if self._known_at is None else self._known_at
        if not self._steady or self._steady[0].likeness(now.view) < _MUCH_ALIKE:
            self._steady = now.view, time
        steady = time - self._steady[1] >= _STEADY_SECONDS
        match, likeness = self._best(now)
        usual = match or next(iter(self._known), None)
        same_light = [each for each in self._known if each.colourless == now.colourless]
        blurred = bool(usual and same_light and now.sharpness < _LEAST_SHARPNESS * usual.sharpness)
        self.at_home = match is not None and not blurred
        self.number = self._only_number if blurred or not same_light else None
        self.number = match.number if match else self.number
        if match and not blurred:
            self._known.sort(key=lambda each: each is not match)
            # Light and seasons change a view little by little, and it is learned as they do.
            if steady and (likeness < _MUCH_ALIKE or match.colourless != now.colourless):
                self._learn(_Known.of(now, match.number))
            self._come_home()
        elif not same_light:
            if steady:
                self._learn(_Known.of(now, self.number or self._new_number()))
                self.at_home = True
        else:
            if steady and not blurred:
                self._visit(now)
            lost = time - self._known_at >= _LOST_SECONDS
            return None if not lost else "blurred" if blurred else "moved"
        self._known_at = time
        return None

    def _best(self, now: Appearance) -> tuple[_Known | None, float]:
        best, most = None, _ALIKE
        for known in self._known:
            if (likeness := known.view.likeness(now.view)) >= most:
                best, most = known, likeness
            if most >= _MUCH_ALIKE:
                break
        return best, most

    def _learn(self, known: _Known) -> None:
        self._known = [known, *self._known][:_MAX_VIEWS]
        self.version += 1

    def _visit(self, now: Appearance) -> None:
        found = next((s for s in self._strange if s.view.likeness(now.view) >= _MUCH_ALIKE), None)
        if not found:
            self._strange = [found := _Known.of(now, 0), *self._strange][:_MAX_VIEWS]
        self._visited.add(found)

    def _come_home(self) -> None:
        for each in [each for each in reversed(self._strange) if each in self._visited]:
            each.visits += 1
            if each.visits >= _VISITS_OF_A_PATROL:
                self._strange.remove(each)
                each.number = self._new_number()
                self._learn(each)
        self._visited.clear()
