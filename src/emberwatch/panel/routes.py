"""Which notifier hears of what."""

from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass
class Route:
    delay: float = 0
    """The seconds for which an alarm must go unanswered before it hears of it."""
    topics: Collection[str] = ("alarm", "clear", "fault", "drill")
    cameras: Collection[str] | None = None
    areas: Collection[str] | None = None
    on_duty: bool = True
    """Whether it is within its hours."""

    def covers(self, camera: str | None, area: str | None) -> bool:
        if camera is None or (self.cameras is None and self.areas is None):
            return True
        return camera in (self.cameras or ()) or area in (self.areas or ())


@dataclass
class Routes:
    by_name: dict[str, Route]
    areas: dict[str, str] = field(default_factory=dict)
    directions: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each camera's `location` and `instructions`."""
    unattended: set[str] = field(default_factory=set)
    """The cameras whose fires the user has said may reach nobody."""

    def takers(self, topic: str, camera: str | None) -> list[str]:
        area = self.areas.get(camera or "")
        return [
            name
            for name, route in self.by_name.items()
            if route.on_duty and topic in route.topics and route.covers(camera, area)
        ]

    def of_fire(self, camera: str) -> list[str]:
        """A fire that the limits would keep from everybody goes to everybody."""
        takers = self.takers("alarm", camera)
        return takers if takers or camera in self.unattended else list(self.by_name)

    def first_contacts(self, camera: str | None) -> list[str]:
        """Those that hear of its faults."""
        return [name for name in self.takers("fault", camera) if not self.by_name[name].delay]
