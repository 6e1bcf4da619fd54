"""One camera's connection: reading it, reconnecting, and asking for jobs."""

from collections.abc import Collection
from time import monotonic

from emberwatch.address import Address
from emberwatch.errors import InputError, internal_error
from emberwatch.media.live import arrivals, connect
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.pipeline.health import ViewFault
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.service.camera_worker import CameraWorker, Connection
from emberwatch.service.job_queue import JobQueue
from emberwatch.service.reports import Observer

_RETRY_SECONDS = (0.5, 2.0)
_REFUSED_RETRY_SECONDS = 30.0
"""Cameras lock an account after a few wrong passwords in a row."""
_BLIND_SECONDS = 9.0
_FIRST_PICTURE_SECONDS = 35.0


class Capture:
    def __init__(
        self,
        address: Address,
        ignored: Collection[ViewFault],
        observer: Observer,
        pipeline: Pipeline,
        jobs: JobQueue,
    ) -> None:
        self.worker = CameraWorker(observer, pipeline, ignored)
        self._address = address
        self._observer = observer
        self._stop = observer.stop
        self._jobs = jobs

    def run(self) -> None:
        """A file is played once, in real time. A live source is reconnected to for ever."""
        while not self._stop.is_set():
            error, before = None, self.worker.connection
            try:
                self._read()
            except InputError as raised:
                error = raised
            except Exception as raised:
                # A fault of ours on one stream must not leave that camera silently unwatched.
                error = InputError(self._address.shown, internal_error(raised))
            if self._stop.is_set():
                break
            cause = error.cause if error else "the stream ended"
            if error or self._address.live:
                self._observer.lost(cause)
            self._await_last_looks()
            if not self._address.live:
                self._observer.finished(error)
                break
            connection = self.worker.connection
            worked = bool(connection and connection is not before and connection.looks.latest)
            refused = "401" in cause or "403" in cause
            self._stop.wait(_REFUSED_RETRY_SECONDS if refused else _RETRY_SECONDS[not worked])

    def _read(self) -> None:
        with connect(self._address) as video:
            video.prepare_for_clips()
            buffer = PacketBuffer(video.coding)
            connection = self.worker.connect(buffer, video.decoder)
            self._observer.heard()
            try:
                for packet in arrivals(video, self._stop):
                    if packet:
                        buffer.add(packet)
                        continue
                    self._observer.heard()
                    self._require_pictures(connection)
                    self._jobs.ask(self.worker.turn)
            finally:
                buffer.ended = True
                self._jobs.ask(self.worker.turn)
            if not self._address.live:
                self._await_last_looks()
                video.require_frames()

    def _await_last_looks(self) -> None:
        connection = self.worker.connection
        while connection and not (connection.finished.wait(0.2) or self._stop.is_set()):
            pass

    def _require_pictures(self, connection: Connection) -> None:
        if connection.failure:
            raise InputError(self._address.shown, connection.failure)
        patient = self._jobs.hurried or self._jobs.lag_seconds > 1 or not connection.looks.latest
        limit = _FIRST_PICTURE_SECONDS if patient else _BLIND_SECONDS
        if self._address.live and monotonic() - connection.seen_at > limit:
            raise InputError(self._address.shown, "no frame could be decoded")
