"""The service: cameras, the site that they report to, and the clockwork between them."""

import math
from datetime import date
from threading import Event, Thread
from time import monotonic, sleep
from typing import NamedTuple

from emberwatch.config.settings import CameraSettings, Settings
from emberwatch.errors import InputError, internal_error
from emberwatch.notifications.heartbeat import beat
from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import CameraState
from emberwatch.pipeline.drill import DrillRun
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.camera import Camera
from emberwatch.service.controls import Controls, local_time
from emberwatch.service.drill import Drill
from emberwatch.service.site import Site
from emberwatch.service.worker_pool import WorkerPool
from emberwatch.storage.retention import Pruner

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
        self.pipeline = Pipeline(settings.model, settings.size, threads=1)
        self.pool = WorkerPool(self.pipeline)
        if cluster:
            from emberwatch.service.cluster.cluster_pool import ClusterPool

            self.pool = ClusterPool(self.pipeline, cluster, settings.model)
        self.posts: dict[str, Post] = {}
        self.site = Site(settings, self._area_of, self._silenced)
        self.stop = Event()
        self._pruner = Pruner(self.site.store, self.site.files, settings.retention)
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
        return max(monotonic() - self._ticked_at, self.pool.lag_seconds) < _STUCK_SECONDS

    def start(self) -> None:
        site = self.site
        live = {camera.name for camera in self.settings.cameras if camera.address().live}
        for record in list(site.incidents.open.values()):
            if record.drill or record.camera not in live:
                site.incidents.clear(record, "its camera is no longer watched")
        self.pool.start()
        for camera in self.settings.cameras:
            self.add_camera(camera)
        for sender in site.outbox.senders.values():
            sender.start(self.acknowledge_camera)
        if heartbeat := self._heartbeat:
            arguments = heartbeat, lambda: self.alive, self.stop
            Thread(target=beat, args=arguments, name="heartbeat", daemon=True).start()

    def add_camera(self, settings: CameraSettings) -> None:
        camera = Camera(settings, self.pipeline, self.site)
        for record in self.site.incidents.of(camera.name):
            camera.reporter.resume(record)
        controls = Controls(settings, camera.alarm, self.site.event_log)
        controls.tick(self.settings.night)
        self.posts = self.posts | {camera.name: Post(camera, controls)}
        self.pool.watch(camera)

    def remove_camera(self, name: str) -> None:
        with self.site.event_log.change():
            self.posts[name].camera.stop.set()
            for record in self.site.incidents.of(name):
                self.site.incidents.clear(record, "its camera is no longer watched")
            self.site.faults.forget(name)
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
                    self.site.faults.track("internal", None)
                except Exception as error:
                    self.site.faults.track("internal", internal_error(error))
                    self.site.faults.tick()
                if ended:
                    break
        finally:
            self._close()
        return [post.camera.error for post in self.posts.values() if post.camera.error]

    def _tick(self) -> None:
        site = self.site
        site.tick()
        for camera, controls in self.posts.values():
            controls.tick(self.settings.night)
            camera.check()
            self._see_to_drills(camera)
            for record in site.incidents.of(camera.name) if camera.ended else ():
                site.incidents.clear(record, "the video ended")
        for kind, cause in self.pool.troubles().items():
            site.faults.track(kind, cause)
        lights = {name: self._lights(name) for name in self.posts}
        for sender in list(site.outbox.senders.values()):
            sender.notifier.show(lights, bool(site.faults.of_service()))
        if monotonic() - self._swept_at > _SWEEP_SECONDS:
            self._swept_at = monotonic()
            with site.event_log.change():
                if self._pruner.prune():
                    self._swept_at = -math.inf
        self._ticked_at = monotonic()

    def _lights(self, camera: str) -> CameraState:
        alarm = any(record.told and not record.drill for record in self.site.incidents.of(camera))
        return CameraState(alarm, fault=self.site.faults.of(camera) is not None)

    def acknowledge_camera(self, camera: str) -> None:
        for record in self.site.incidents.of(camera):
            self.site.incidents.acknowledge(record, "MQTT")

    def start_drill(self, camera: Camera) -> Drill:
        drill_run = DrillRun(camera.alarm, self.pipeline)
        drill = camera.drill = camera.drill or Drill(camera.name, drill_run, self.site)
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
                event_log, cause = (
                    self.site.event_log,
                    "the drill failed: the flame raised no alarm",
                )
                with event_log.change():
                    event = event_log.log("fault", camera.name, fault="drill", cause=cause)
                    event_log.outbox.post(event_log.outbox.due(), event)

    def _close(self) -> None:
        self.stop.set()
        deadline = monotonic() + _STOP_SECONDS
        for post in self.posts.values():
            post.camera.stop.set()
        self.pool.stop(deadline)
        self.site.close(monotonic() + _LAST_WORDS_SECONDS)
