"""All that the cameras report to."""

from collections.abc import Callable

from emberwatch.watch.desk import Desk
from emberwatch.watch.faults import Faults
from emberwatch.watch.journal import Journal
from emberwatch.watch.notify.outbox import Outbox
from emberwatch.watch.records.files import Files
from emberwatch.watch.records.recorder import Recorder
from emberwatch.watch.records.store import Store
from emberwatch.watch.settings.model import Settings

_NOTIFIER_PATIENCE_SECONDS = 60.0


class Office:
    def __init__(
        self,
        settings: Settings,
        area_of: Callable[[str], str | None],
        silenced: Callable[[str], bool],
    ) -> None:
        self.store = Store(settings.data_dir)
        self.files = Files(settings.data_dir)
        self.recorder = Recorder()
        self.outbox = Outbox(settings.notifiers, self.store, self.files)
        self.journal = Journal(self.store, self.outbox)
        self.faults = Faults(self.journal)
        self.desk = Desk(self.journal, 60 * settings.reminder_minutes, area_of, silenced)

    def tick(self) -> None:
        self.desk.tick()
        self.files.flush()
        failure = self.store.failure or self.files.failure
        self.faults.track(
            "storage", failure and f"incidents cannot be saved ({failure}); alarms still go out"
        )
        for name, courier in list(self.outbox.couriers.items()):
            lasting = courier.failing_seconds > _NOTIFIER_PATIENCE_SECONDS
            cause = f"notifier {name} is failing: {courier.failure}" if lasting else None
            self.faults.track(f"notifier {name}", cause)
        self.faults.tick()
        self.recorder.advance()

    def close(self, deadline: float) -> None:
        self.recorder.advance(last=True)
        with self.journal.change():
            for record in self.desk.open.values():
                self.desk.save(record)
        for courier in self.outbox.couriers.values():
            courier.stop(deadline)
        self.store.close()
