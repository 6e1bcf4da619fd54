"""What each camera has learned from the incidents that people marked."""

import uuid
from dataclasses import asdict, dataclass
from itertools import islice
from threading import Lock

from pydantic import TypeAdapter

from emberwatch.alarm.rules import SENSITIVITIES
from emberwatch.config.settings import CameraSettings
from emberwatch.detections import Detection
from emberwatch.errors import RefusedError
from emberwatch.panel.changes import timestamp
from emberwatch.panel.record import Verdict
from emberwatch.pipeline.learning import Marked
from emberwatch.pipeline.learning_trial import (
    MOST_INCIDENTS,
    MOST_REAL,
    Evidence,
    learn,
)
from emberwatch.pipeline.look_alikes import Memory
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.site import Site
from emberwatch.storage.search import Filter, search_all

_learning = Lock()


@dataclass
class Learned:
    id: str
    time: str
    evidence: Evidence
    memory: Memory | None


class LookAlikeStore:
    """One camera's. Change it inside `Site.change`, and then give the camera a new worker."""

    def __init__(self, site: Site, camera: str) -> None:
        self._site, self._camera, self._id = site, camera, f"look-alikes:{camera}"
        self.proposed: Learned | None = None

    def in_use(self) -> Learned | None:
        if not (row := self._site.store.get("states", self._id)):
            return None
        body = row["body"]
        evidence = TypeAdapter(Evidence).validate_python(body["evidence"])
        return Learned(body["id"], body["time"], evidence, Memory.from_json(body["memory"]))

    def memory(self) -> Memory | None:
        return learned.memory if (learned := self.in_use()) else None

    def marked(self, verdict: Verdict, most: int = MOST_INCIDENTS) -> list[Marked]:
        """The latest that still have their clips. A drill's flame is drawn, so it is left out."""
        files, wanted = self._site.files, Filter(camera=self._camera, verdict=verdict)
        found = (
            Marked(
                record.id,
                clip,
                record.alarm - record.start,
                files.path(record.token, "frame.jpg"),
                [Detection(*box) for box in record.frame_boxes],
            )
            for page in search_all(self._site.store, wanted)
            for record in page
            if not record.drill and (clip := files.clip(record.token, main=False)).exists()
        )
        return list(islice(found, most))

    def propose(self, pipeline: Pipeline, settings: CameraSettings) -> None:
        """It takes up to a minute, and changes nothing that the camera does."""
        if not _learning.acquire(blocking=False):
            raise RefusedError("a camera is learning already; try again in a minute")
        try:
            levels = filter(None, (settings.sensitivity, settings.night_sensitivity))
            sensitivity = max(SENSITIVITIES[level] for level in levels)
            false, real = self.marked("false"), self.marked("real", MOST_REAL)
            memory, evidence = learn(false, real, pipeline, sensitivity, self.memory())
            now = timestamp(self._site.event_log.now().wall)
            self.proposed = Learned(uuid.uuid4().hex, now, evidence, memory)
        finally:
            _learning.release()

    def use(self, id: str, by: str) -> bool:
        """Only the proposal that the person was shown. Gives whether anything changed."""
        if (current := self.in_use()) and current.id == id:
            return False
        if not (learned := self.proposed) or learned.id != id:
            raise RefusedError("that is no longer what is proposed; learn again")
        if learned.evidence.refusal or not learned.memory:
            raise RefusedError(learned.evidence.refusal)
        for incident in learned.evidence.rests_on():
            if (record := self._site.find(incident)) and not record.dismissed:
                raise RefusedError(f"incident {incident} is no longer marked false; learn again")
        body = vars(learned) | {
            "evidence": asdict(learned.evidence),
            "memory": learned.memory.to_json(),
        }
        self._site.store.put("states", {"id": self._id, "body": body})
        self._site.log("learn", self._camera, incidents=len(learned.evidence.learned_from), by=by)
        return True

    def forget(self, by: str | None, cause: str | None = None) -> bool:
        """Gives whether there was anything to forget."""
        if not self._site.store.get("states", self._id):
            return False
        self._site.store.delete("states", self._id)
        details = {key: value for key, value in (("by", by), ("cause", cause)) if value}
        self._site.log("forget", self._camera, **details)
        return True

    def withdraw(self, incident: int, by: str) -> bool:
        """It is no longer marked false, so a memory that rests on it may hide a fire."""
        learned, cause = self.in_use(), f"incident {incident} is no longer marked false"
        return bool(learned and incident in learned.evidence.rests_on() and self.forget(by, cause))
