"""The panel, wired to a clock, the store and the outbox."""

import math
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from threading import RLock
from time import monotonic
from typing import Any

from emberwatch.config.pins import Pins
from emberwatch.config.settings import NotifierSettings, Settings
from emberwatch.errors import InputError, internal_error
from emberwatch.notifications.links import Links
from emberwatch.notifications.outbox import Outbox
from emberwatch.notifications.sender import Sender
from emberwatch.panel.panel import Panel
from emberwatch.panel.record import Record
from emberwatch.panel.routes import Route
from emberwatch.service.event_log import EventLog
from emberwatch.storage.database_file import set_aside, set_aside_in
from emberwatch.storage.files import Files
from emberwatch.storage.periods import Periods
from emberwatch.storage.roster import Roster
from emberwatch.storage.store import Store

_NOTIFIER_PATIENCE_SECONDS = 60.0
_BUG_SECONDS = 60.0
"""How long an `internal` fault stands after the last error."""


class Site:
    """Any thread may read `panel`. To change it, use `change`."""

    def __init__(self, settings: Settings) -> None:
        self.store = Store(settings.data_dir)
        self.files = Files(settings.data_dir)
        self.links = Links(settings.data_dir)
        self.outbox = Outbox(settings.notifiers, self.store, self.files, self.links)
        self.roster, self.periods = Roster(self.store), Periods(self.store)
        self.event_log = EventLog(self.store)
        self.panel = Panel(
            self.event_log.now(),
            {each.name: _route(each) for each in settings.notifiers},
            60 * settings.reminder_minutes,
            60 * settings.acknowledgement_minutes,
            *self.event_log.saved(),
        )
        for name, to in self.outbox.renamed.items():
            self.panel.rename_notifier(name, to)
        self._folder, self._damage = settings.data_dir, settings.damage
        if self._damage and "damaged" in self._damage.cause:
            with suppress(OSError):
                set_aside(Path(self._damage.source))
                self._damage = None
        self.pins = Pins(settings.data_dir)
        try:
            self.pins.load()
        except (InputError, OSError):
            with suppress(OSError):
                set_aside(self.pins.path)
        self._lock = RLock()
        self._depth = 0
        self._bug, self._bug_at = "", -math.inf

    @contextmanager
    def change(self) -> Iterator[Panel]:
        """One thread at a time. What follows reaches the store together, and then goes out."""
        with self._lock:
            if not self._depth:
                self.panel.begin(now := self.event_log.now())
                for name, sender in self.outbox.senders.items():
                    on_duty = sender.settings.is_on_duty(datetime.fromtimestamp(now.wall))
                    self.panel.routes.by_name[name].on_duty = on_duty
            self._depth += 1
            try:
                yield self.panel
            finally:
                self._depth -= 1
                if not self._depth:
                    self._publish()

    @contextmanager
    def changing(self, record: Record) -> Iterator[tuple[Panel, Record]]:
        """A `change`, with the incident as it is once the lock is held."""
        with self.change() as panel:
            yield panel, self.find(record.id) or record

    def _publish(self) -> None:
        with self.catching_bugs():
            self.panel.settle()
        changes = self.panel.take_changes()
        with self.catching_bugs(), self.store.transaction():
            with self.catching_bugs():
                self.outbox.post(changes.messages)
            self.event_log.stage(changes, self.panel)
        self.outbox.dispatch()
        self.event_log.announce(changes.events)

    @contextmanager
    def catching_bugs(self) -> Iterator[None]:
        """For a step whose failure must not stop the next."""
        try:
            yield
        except Exception as error:
            self.report_bug(internal_error(error))

    def report_bug(self, cause: str) -> None:
        self._bug, self._bug_at = cause, time.monotonic()

    def log(self, kind: str, camera: str | None, **details: Any) -> None:
        with self.change() as panel:
            panel.changes.log(kind, camera, **details)

    def find(self, id: int) -> Record | None:
        """Inside `change`, this is the one to change."""
        record = self.panel.open.get(id) or self.panel.changes.records.get(id)
        row = None if record else self.store.get("incidents", id)
        return Record.from_row(row) if row else record

    def add_notifier(self, settings: NotifierSettings) -> Sender:
        with self.change() as panel:
            panel.routes.by_name[settings.name] = _route(settings)
            return self.outbox.add(settings)

    def replace_notifier(self, name: str, settings: NotifierSettings) -> Sender:
        with self.change() as panel:
            sender = self.outbox.replace(name, settings)
            del panel.routes.by_name[name]
            panel.routes.by_name[settings.name] = _route(settings)
            panel.routes.by_name[settings.name].on_duty = settings.is_on_duty(datetime.now())
            panel.rename_notifier(name, settings.name)
            if name != settings.name:
                panel.faults.forget(panel.changes, None, f"notifier {name}")
            return sender

    def rename_camera(self, old: str, new: str) -> None:
        """With all that is known of it."""
        with self.change() as panel:
            self.periods.close(old)
            self.roster.rename(old, new)
            panel.rename_camera(old, new)

    def remove_notifier(self, name: str) -> None:
        with self.change() as panel:
            del panel.routes.by_name[name]
            panel.rename_notifier(name, None)
            panel.faults.forget(panel.changes, None, f"notifier {name}")
            self.outbox.remove(name)

    def tick(self, faults: Mapping[str, str] | None = None, unproven: Collection[str] = ()) -> None:
        """Takes the faults of the service that only the caller knows of."""
        self.files.flush()
        faults, unproven = dict(faults or {}), set(unproven)
        with self.catching_bugs():
            if cause := self._storage_fault():
                faults["storage"] = cause
        if time.monotonic() - self._bug_at < _BUG_SECONDS:
            faults["internal"] = self._bug
        for name, sender in self.outbox.senders.items():
            if sender.failing_seconds() > _NOTIFIER_PATIENCE_SECONDS:
                faults[f"notifier {name}"] = f"notifier {name} is failing: {sender.failure}"
            elif (sender.waiting or sender.failure) and not sender.delivered:
                unproven.add(f"notifier {name}")
        with self.change() as panel:
            panel.set_service_faults(faults, unproven)
            with self.catching_bugs():
                states = {camera: panel.coverage(camera) for camera in panel.cameras}
                self.periods.record(panel.changes.now, states)
            panel.changes.state_changed |= self.event_log.is_due_a_mark()

    def _storage_fault(self) -> str | None:
        self.store.check()
        if failure := self.store.failure or self.files.failure:
            return f"incidents cannot be saved ({failure}); alarms still go out"
        if self._damage:
            return f"what was added in the console is not in use ({self._damage.cause})"
        if names := set_aside_in(self._folder):
            return (
                f"a damaged file was set aside as {', '.join(names)}, and what it held is not in "
                "use; move it out of the data folder to end this fault"
            )
        if monotonic() - self.store.restored_at < _BUG_SECONDS:
            return "the database was deleted while it was in use, and has been written again"
        return None

    def close(self, deadline: float) -> None:
        with self.change() as panel:
            self.event_log.stopping = True
            self.periods.record(panel.changes.now, {})
            panel.changes.records |= panel.open
            panel.changes.state_changed = True
        for sender in self.outbox.senders.values():
            sender.stop(deadline)
        self.store.close()


def _route(settings: NotifierSettings) -> Route:
    return Route(60 * settings.after_minutes, settings.events, settings.cameras, settings.areas)
