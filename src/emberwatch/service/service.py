"""The service: cameras, their workers, the site that they report to, and the loop between them."""

import math
from datetime import datetime
from threading import Event
from time import monotonic, sleep

from emberwatch.config.added import with_added
from emberwatch.config.settings import CameraSettings, Settings
from emberwatch.errors import InputError
from emberwatch.panel.changes import timestamp
from emberwatch.panel.panel import Panel
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.camera import Camera
from emberwatch.service.cluster.scheduler_address import SchedulerAddress
from emberwatch.service.identities import follow_identities
from emberwatch.service.outputs import Outputs
from emberwatch.service.site import Site
from emberwatch.service.systemd import report_alive
from emberwatch.service.worker_pool import WorkerPool
from emberwatch.storage.retention import Pruner

_TICK_SECONDS = 0.5
_PRUNE_SECONDS = 600.0
_STOP_SECONDS = 0.7
_LAST_MESSAGES_SECONDS = 1.5
_STUCK_SECONDS = 60.0


class Service:
    def __init__(
        self,
        settings: Settings,
        cluster: SchedulerAddress | None = None,
        for_a_command: bool = False,
    ) -> None:
        """One that runs `for_a_command` leaves MQTT's states, relays and the heartbeat alone."""
        self.settings = settings = with_added(settings)
        self.outputs = Outputs(Settings.model_validate({}) if for_a_command else settings)
        self._for_a_command = for_a_command
        # Cameras' jobs run side by side, so more threads for one picture would only spin.
        self.pipeline = Pipeline(settings.model, settings.size, threads=1)
        self.pool = WorkerPool(self.pipeline)
        if cluster:
            from emberwatch.service.cluster.cluster_pool import ClusterPool

            self.pool = ClusterPool(self.pipeline, cluster, settings.model)
        self.cameras: dict[str, Camera] = {}
        self.site = Site(settings)
        self.stop = Event()
        self._pruner = Pruner(self.site.store, self.site.files, settings.retention)
        self._pruned_at, self._ticked_at = -math.inf, monotonic()
        self._until = math.inf

    @property
    def alive(self) -> bool:
        """Whether a fire would be noticed and reported, given a working camera and notifier."""
        return max(monotonic() - self._ticked_at, self.pool.lag_seconds) < _STUCK_SECONDS

    def start(self) -> None:
        self.pool.start()
        with self.site.catching_bugs():
            self.settings = follow_identities(self.settings, self.site)
        with self.site.change() as panel:
            self.site.roster.keep_only(camera.name for camera in self.settings.cameras)
            panel.keep_only({camera.name for camera in self.settings.cameras})
            if last_run := self.site.event_log.last_run:
                self._record_downtime(panel, *last_run)
            for camera in self.settings.cameras:
                if not camera.address().live:
                    panel.stop_following(camera.name, "the video ended")
                self.add_camera(camera)
            self.site.roster.save()
        for sender in self.site.outbox.senders.values():
            sender.notifier.show(self.outputs.shown(self.site))
            sender.start(None if self._for_a_command else self.acknowledge)
        self.outputs.start(lambda: self.alive, self.stop)

    def _record_downtime(self, panel: Panel, since: float, stopped: bool) -> None:
        now = panel.changes.now.wall
        cause = "the service was stopped" if stopped else "the service died, or lost its power"
        panel.changes.log("downtime", None, since=timestamp(since), cause=cause)
        for camera in self.settings.cameras:
            # One that is due this very minute will still be run.
            due = camera.drill and camera.drill.latest(datetime.fromtimestamp(now - 60))
            if due and due.timestamp() > since:
                panel.drill_ended(camera.name, "missed", cause=f"{cause} before {due:%A %H:%M}")

    def add_camera(self, settings: CameraSettings) -> None:
        with self.site.change() as panel:
            camera = Camera(settings, self.site, self.settings.hardware_decoding)
            panel.add_camera(camera.name, settings.area, settings.unattended)
            camera.tick(panel, self.settings.night)
            self.cameras = self.cameras | {camera.name: camera}
            self.pool.add(camera)

    def change_camera(self, name: str, settings: CameraSettings, reconnect: bool = False) -> None:
        """Its incidents, fault and snooze carry on. Its records have been renamed already."""
        with self.site.change() as panel:
            camera, order = self.cameras[name], list(self.cameras)
            if reconnect or _connection(settings) != _connection(camera.settings):
                camera.removed = True
                self.pool.remove(camera)
                self.add_camera(settings)
                order[order.index(name)] = settings.name
                self.cameras = {key: self.cameras[key] for key in order}
            else:
                camera.settings = settings
                self.site.roster.enter(settings)
                panel.route_camera(name, settings.area, settings.unattended)
                camera.tick(panel, self.settings.night)

    def restart_camera(self, name: str) -> None:
        """Give it a new connection and a new worker, if it is being watched."""
        with self.site.change():
            if camera := self.cameras.get(name):
                self.change_camera(name, camera.settings, reconnect=True)

    def remove_camera(self, name: str) -> None:
        with self.site.change() as panel:
            self.cameras[name].removed = True
            self.cameras[name].views.forget()
            self.cameras[name].look_alikes.forget(None, "the camera was removed")
            self.site.roster.entries[name].state = "removed"
            self.pool.remove(self.cameras[name])
            panel.remove_camera(name)
            self.cameras = {key: camera for key, camera in self.cameras.items() if key != name}

    def acknowledge(self, camera: str | None) -> None:
        """Home Assistant's buttons. Each answers what its camera's sensor shows, or the site's."""
        with self.site.change() as panel:
            for record in panel.indicated(camera):
                panel.acknowledge(record, "MQTT")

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
                ended = self.cameras and all(camera.ended for camera in self.cameras.values())
                with self.site.catching_bugs():
                    self._tick()
                self.site.tick(self.pool.faults() | self.outputs.faults(), self.pool.unproven())
                if ended and not self._for_a_command:
                    break
        finally:
            self.stop.set()
            self.pool.stop(monotonic() + _STOP_SECONDS)
            self.outputs.stop(monotonic() + _STOP_SECONDS)
            self.site.close(monotonic() + _LAST_MESSAGES_SECONDS)
        return [camera.error for camera in self.cameras.values() if camera.error]

    def _tick(self) -> None:
        self.pool.tick()
        with self.site.change() as panel:
            for camera in self.cameras.values():
                camera.tick(panel, self.settings.night)
        self.outputs.update(self.site)
        if monotonic() - self._pruned_at > _PRUNE_SECONDS:
            self._pruned_at = monotonic()
            with self.site.change():
                if self._pruner.prune():
                    self._pruned_at = -math.inf
        self._ticked_at = monotonic()
        # A restart does not mend a cluster, so only this machine's own jobs count.
        if self.pool.own_lag_seconds < _STUCK_SECONDS:
            report_alive()


def _connection(camera: CameraSettings) -> tuple[object, ...]:
    """What a worker is given only at its start."""
    return camera.name, camera.address(), camera.sub_address(), camera.ignore_faults
