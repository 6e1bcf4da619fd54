"""All that the cameras report to."""

from collections.abc import Callable

from emberwatch.config.settings import Settings
from emberwatch.media.clip_recorder import ClipRecorder
from emberwatch.notifications.outbox import Outbox
from emberwatch.service.event_log import EventLog
from emberwatch.service.faults import Faults
from emberwatch.service.open_incidents import OpenIncidents
from emberwatch.storage.files import Files
from emberwatch.storage.store import Store

_NOTIFIER_PATIENCE_SECONDS = 60.0


class Site:
    def __init__(
        self,
        settings: Settings,
        area_of: Callable[[str], str | None],
        silenced: Callable[[str], bool],
    ) -> None:
        self.store = Store(settings.data_dir)
        self.files = Files(settings.data_dir)
        self.recorder = ClipRecorder()
        self.outbox = Outbox(settings.notifiers, self.store, self.files)
        self.event_log = EventLog(self.store, self.outbox)
        self.faults = Faults(self.event_log)
        self.incidents = OpenIncidents(
            self.event_log, 60 * settings.reminder_minutes, area_of, silenced
        )

    def tick(self) -> None:
        self.incidents.tick()
        self.files.flush()
        failure = self.store.failure or self.files.failure
        self.faults.track(
            "storage", failure and f"incidents cannot be saved ({failure}); alarms still go out"
        )
        for name, sender in list(self.outbox.senders.items()):
            lasting = sender.failing_seconds > _NOTIFIER_PATIENCE_SECONDS
            cause = f"notifier {name} is failing: {sender.failure}" if lasting else None
            self.faults.track(f"notifier {name}", cause)
        self.faults.tick()
        self.recorder.advance()

    def close(self, deadline: float) -> None:
        self.recorder.advance(last=True)
        with self.event_log.change():
            for record in self.incidents.open.values():
                self.incidents.save(record)
        for sender in self.outbox.senders.values():
            sender.stop(deadline)
        self.store.close()
