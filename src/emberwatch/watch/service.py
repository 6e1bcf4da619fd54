"""The service: cameras, the office that they report to, and the clockwork between them."""

import math
from datetime import date
from threading import Event, Thread
from time import monotonic, sleep
from typing import NamedTuple

from emberwatch.errors import InputError, internal_error
from emberwatch.pipeline.rehearsal import Rehearsal
from emberwatch.pipeline.sentry import Sentry
from emberwatch.watch.camera import Camera
from emberwatch.watch.controls import Controls, local_time
from emberwatch.watch.crew import Crew
from emberwatch.watch.drill import Drill
from emberwatch.watch.notify.heartbeat import beat
from emberwatch.watch.notify.http import Endpoint
from emberwatch.watch.notify.notifiers import Lights
from emberwatch.watch.office import Office
from emberwatch.watch.records.retention import Sweeper
from emberwatch.watch.settings.model import CameraSettings, Settings

_TICK_SECONDS = 0.5
_SWEEP_SECONDS = 600.0
_STOP_SECONDS = 0.7
_LAST_WORDS_SECONDS = 1.5
_STUCK_SECONDS = 60.0


class Post(NamedTuple):
    camera: Camera
    controls: Controls


class Service:
    def __init__(self, settings: Settings, cluster: str | None = None) -> None:
        self.settings = settings
        url = settings.heartbeat
        self._heartbeat = Endpoint("heartbeat", url.get_secret_value()) if url else None
        # Cameras' turns run side by side, so more threads for one picture would only spin.
        self.sentry = Sentry(settings.model, settings.size, threads=1)
        self.crew = Crew(self.sentry)
        if cluster:
            from emberwatch.watch.cluster.crew import ClusterCrew

            self.crew = ClusterCrew(self.sentry, cluster, settings.model)
        self.posts: dict[str, Post] = {}
        self.office = Office(settings, self._area_of, self._silenced)
        self.stop = Event()
        self._sweeper = Sweeper(self.office.store, self.office.files, settings.retention)
        self._swept_at, self._ticked_at = -math.inf, monotonic()
        self._until = math.inf
        self._drilled_on: dict[str, date] = {}

    def _area_of(self, camera: str) -> str | None:
        return self.posts[camera].camera.settings.area if camera in self.posts else None

    def _silenced(self, camera: str) -> bool:
        return camera in self.posts and self.posts[camera].controls.silenced

    @property
    def alive(self) -> bool:
        """Whether a fire would be noticed and reported, given a working camera and notifier."""
        return max(monotonic() - self._ticked_at, self.crew.lag_seconds) < _STUCK_SECONDS

    def start(self) -> None:
        office = self.office
        live = {camera.name for camera in self.settings.cameras if camera.address().live}
        for record in list(office.desk.open.values()):
            if record.drill or record.camera not in live:
                office.desk.clear(record, "its camera is no longer watched")
        self.crew.start()
        for camera in self.settings.cameras:
            self.add_camera(camera)
        for courier in office.outbox.couriers.values():
            courier.start(self.acknowledge_camera)
        if heartbeat := self._heartbeat:
            arguments = heartbeat, lambda: self.alive, self.stop
            Thread(target=beat, args=arguments, name="heartbeat", daemon=True).start()

    def add_camera(self, settings: CameraSettings) -> None:
        camera = Camera(settings, self.sentry, self.office)
        for record in self.office.desk.of(camera.name):
            camera.reporter.resume(record)
        controls = Controls(settings, camera.alarm, self.office.journal)
        controls.tick(self.settings.night)
        self.posts = self.posts | {camera.name: Post(camera, controls)}
        self.crew.watch(camera)

    def remove_camera(self, name: str) -> None:
        with self.office.journal.change():
            self.posts[name].camera.stop.set()
            for record in self.office.desk.of(name):
                self.office.desk.clear(record, "its camera is no longer watched")
            self.office.faults.forget(name)
            self.posts = {key: post for key, post in self.posts.items() if key != name}

    def ask_to_stop(self) -> None:
        """It takes no lock, so a signal handler may call it."""
        self._until = -math.inf

    def run(self, seconds: float | None = None) -> list[InputError]:
        """Until asked to stop, or every camera was a file and has ended. Returns files' errors."""
        if seconds is not None:
            self._until = min(self._until, monotonic() + seconds)
        try:
            while monotonic() < self._until:
                sleep(_TICK_SECONDS)
                ended = self.posts and all(post.camera.ended for post in self.posts.values())
                try:
                    self._tick()
                    self.office.faults.track("internal", None)
                except Exception as error:
                    self.office.faults.track("internal", internal_error(error))
                    self.office.faults.tick()
                if ended:
                    break
        finally:
            self._close()
        return [post.camera.error for post in self.posts.values() if post.camera.error]

    def _tick(self) -> None:
        office = self.office
        office.tick()
        for camera, controls in self.posts.values():
            controls.tick(self.settings.night)
            camera.check()
            self._see_to_drills(camera)
            for record in office.desk.of(camera.name) if camera.ended else ():
                office.desk.clear(record, "the video ended")
        for kind, cause in self.crew.troubles().items():
            office.faults.track(kind, cause)
        lights = {name: self._lights(name) for name in self.posts}
        for courier in list(office.outbox.couriers.values()):
            courier.notifier.show(lights, bool(office.faults.of_service()))
        if monotonic() - self._swept_at > _SWEEP_SECONDS:
            self._swept_at = monotonic()
            with office.journal.change():
                if self._sweeper.sweep():
                    self._swept_at = -math.inf
        self._ticked_at = monotonic()

    def _lights(self, camera: str) -> Lights:
        alarm = any(record.told and not record.drill for record in self.office.desk.of(camera))
        return Lights(alarm, fault=self.office.faults.of(camera) is not None)

    def acknowledge_camera(self, camera: str) -> None:
        for record in self.office.desk.of(camera):
            self.office.desk.acknowledge(record, "MQTT")

    def start_drill(self, camera: Camera) -> Drill:
        rehearsal = Rehearsal(camera.alarm, self.sentry)
        drill = camera.drill = camera.drill or Drill(camera.name, rehearsal, self.office)
        return drill

    def _see_to_drills(self, camera: Camera) -> None:
        now, appointment = local_time(), camera.settings.drill
        if (
            appointment
            and appointment.is_now(now)
            and self._drilled_on.get(camera.name) != now.date()
        ):
            self._drilled_on[camera.name] = now.date()
            self.start_drill(camera)
        drill = camera.drill
        if drill and (drill.record or drill.expired):
            camera.drill = None
            if not drill.record:
                journal, cause = self.office.journal, "the drill failed: the flame raised no alarm"
                with journal.change():
                    event = journal.log("fault", camera.name, fault="drill", cause=cause)
                    journal.outbox.post(journal.outbox.due(), event)

    def _close(self) -> None:
        self.stop.set()
        deadline = monotonic() + _STOP_SECONDS
        for post in self.posts.values():
            post.camera.stop.set()
        self.crew.stop(deadline)
        self.office.close(monotonic() + _LAST_WORDS_SECONDS)
