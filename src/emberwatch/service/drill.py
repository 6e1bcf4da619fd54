"""The test button: a drill_run whose alarm goes through the store and the notifiers."""

from time import monotonic

from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.frame_processor import Finding
from emberwatch.service.reporter import Film, Reporter
from emberwatch.service.site import Site
from emberwatch.storage.record import Record

LIMIT_SECONDS = 40.0


class Drill:
    def __init__(self, camera: str, drill_run: DrillRun, site: Site) -> None:
        self.drill_run = drill_run
        self.deadline = monotonic() + LIMIT_SECONDS
        self.record: Record | None = None
        """The incident that it raised, once it has passed."""
        self._site = site
        self._reporter = Reporter(camera, drill_run.alarm, site, drill=True)

    @property
    def expired(self) -> bool:
        return monotonic() > self.deadline

    def conclude(self, finding: Finding, film: Film) -> None:
        self._reporter.report(finding, film)
        record = self._reporter.records[finding.event.incident]
        self._site.incidents.clear(record)
        self.record = record
