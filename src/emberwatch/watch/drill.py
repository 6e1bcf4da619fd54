"""The test button: a rehearsal whose alarm goes through the store and the notifiers."""

from time import monotonic

from emberwatch.pipeline.looks import Finding
from emberwatch.pipeline.rehearsal import Rehearsal
from emberwatch.watch.office import Office
from emberwatch.watch.records.record import Record
from emberwatch.watch.reporter import Film, Reporter

LIMIT_SECONDS = 40.0


class Drill:
    def __init__(self, camera: str, rehearsal: Rehearsal, office: Office) -> None:
        self.rehearsal = rehearsal
        self.deadline = monotonic() + LIMIT_SECONDS
        self.record: Record | None = None
        """The incident that it raised, once it has passed."""
        self._office = office
        self._reporter = Reporter(camera, rehearsal.alarm, office, drill=True)

    @property
    def expired(self) -> bool:
        return monotonic() > self.deadline

    def conclude(self, finding: Finding, film: Film) -> None:
        self._reporter.report(finding, film)
        record = self._reporter.records[finding.event.incident]
        self._office.desk.clear(record)
        self.record = record
