"""Every camera that the store has known. Its records go by its name, and follow a rename."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from itertools import count
from typing import Any

from emberwatch.config.fields import slug
from emberwatch.config.settings import CameraSettings
from emberwatch.storage.store import Store

ROSTER = "cameras"
_DESCRIBED = {
    "area", "location", "instructions", "ignore", "sensitivity", "distance_metres", "lens_degrees"
}  # fmt: skip
_RENAME = [
    "UPDATE incidents SET camera = :new WHERE id IN "
    "(SELECT id FROM incidents INDEXED BY incidents_digest WHERE camera = :old)",
    "UPDATE events SET body = json_set(body, '$.camera', :new) WHERE camera = :old",
    "UPDATE periods SET camera = :new WHERE camera = :old",
    "UPDATE OR REPLACE states SET id = 'views:' || :new WHERE id = 'views:' || :old",
    "UPDATE OR REPLACE states SET id = 'look-alikes:' || :new WHERE id = 'look-alikes:' || :old",
]


@dataclass
class Entry:
    id: str
    """It stays the same for life."""
    address: str
    """A digest, too short to confirm a guess at the URL's secrets by."""
    state: str = "present"
    """Or `absent` from the settings, or `removed` in the console."""
    filed_as: str | None = None
    size: tuple[int, int] | None = None
    described: dict[str, Any] = field(default_factory=dict)
    """For the commissioning sheet."""


def _digest(camera: CameraSettings) -> str:
    address = camera.address()
    place = address.target.rpartition("@")[2] if address.login[0] else address.target
    return hashlib.sha256(f"{place} {camera.channel}".encode(errors="replace")).hexdigest()[:6]


class Roster:
    def __init__(self, store: Store) -> None:
        self._store = store
        row = store.get("states", ROSTER)
        self.entries = {name: Entry(**each) for name, each in (row["body"] if row else {}).items()}

    def save(self) -> None:
        body = {name: asdict(entry) for name, entry in self.entries.items()}
        self._store.put("states", {"id": ROSTER, "body": body})

    def renamed(self, cameras: Sequence[CameraSettings]) -> dict[str, CameraSettings]:
        """The cameras that have a new name but a known address, by their old names."""
        names = {camera.name for camera in cameras}
        gone = [(e.address, name) for name, e in self.entries.items() if e.state == "present"]
        gone = [pair for pair in gone if pair[1] not in names]
        new = [(_digest(each), each) for each in cameras if each.name not in self.entries]
        addresses = [address for address, _ in (*gone, *new)]
        alone = {address: name for address, name in gone if addresses.count(address) == 2}
        return {alone[address]: camera for address, camera in new if address in alone}

    def is_another(self, camera: CameraSettings) -> bool:
        """Whether its name is that of a different camera, which is gone."""
        entry = self.entries.get(camera.name)
        if not entry or entry.state == "present":
            return False
        return entry.state == "removed" or entry.address != _digest(camera)

    def name_for_the_past(self, name: str) -> str:
        notes = (f"removed {date.today()}" + f", {n}" * (n > 1) for n in count(1))
        return next(new for note in notes if (new := f"{name} ({note})") not in self.entries)

    def rename(self, old: str, new: str) -> None:
        self._store.execute(_RENAME, {"old": old, "new": new})
        self.entries = {new if name == old else name: e for name, e in self.entries.items()}
        self.save()

    def enter(self, camera: CameraSettings) -> Entry:
        """Call `save` afterwards."""
        if camera.name not in self.entries:
            taken = {entry.id for entry in self.entries.values()}
            ids = (slug(camera.name) + f"-{n}" * (n > 1) for n in count(1))
            self.entries[camera.name] = Entry(next(id for id in ids if id not in taken), "")
        entry = self.entries[camera.name]
        entry.address, entry.state = _digest(camera), "present"
        entry.filed_as = None if camera.added else camera.filed_as
        entry.described = {k: v for k, v in camera.values().items() if k in _DESCRIBED}
        return entry

    def keep_only(self, names: Iterable[str]) -> None:
        for name in self.entries.keys() - set(names):
            if self.entries[name].state == "present":
                self.entries[name].state = "absent"
