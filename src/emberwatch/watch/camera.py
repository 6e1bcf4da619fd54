"""One camera, watched for as long as the service runs."""

import time
from collections.abc import Callable, Iterator
from threading import Event as Signal
from typing import Any

from emberwatch.alarm.incidents import Event, Incident
from emberwatch.errors import InputError
from emberwatch.media.address import Address
from emberwatch.media.video import Video
from emberwatch.pipeline.looks import Looks
from emberwatch.pipeline.sentry import Sentry

Report = Callable[..., None]
"""Takes an event's kind, and its details as keywords."""

_RETRY_SECONDS = 2.0
_BLIND_SECONDS = 30.0


class Camera:
    def __init__(
        self, address: Address, sentry: Sentry, report: Report, numbers: Iterator[int], stop: Signal
    ) -> None:
        self._address = address
        self._sentry = sentry
        self._report = report
        self._numbers = numbers
        self._stop = stop
        self._alarm = sentry.new_alarm()
        self._incident_numbers: dict[Incident, int] = {}
        self._stream_seconds = 0.0
        self._online = self._faulty = False

    def run(self) -> None:
        """A file is played once, in real time. A live source is reconnected to for ever."""
        while not self._stop.is_set():
            try:
                self._watch_connection()
                if not self._address.live or self._stop.is_set():
                    return
                self._fault("the stream ended")
            except InputError as error:
                self._fault(error.cause)
                if not self._address.live:
                    raise
            except Exception as error:
                # A fault of ours on one stream must not leave that camera silently unwatched.
                self._fault(f"internal error ({type(error).__name__})")
                if not self._address.live:
                    raise
            self._stop.wait(_RETRY_SECONDS)

    def _watch_connection(self) -> None:
        with Video(self._address) as video:
            looks = Looks(video, self._sentry.detector, self._alarm, self._stream_seconds)
            opened = time.monotonic()
            last_look, last_look_at = looks.looked, opened
            try:
                for events in looks.run():
                    if looks.looked != last_look:
                        last_look, last_look_at = looks.looked, time.monotonic()
                        self._healthy()
                    for event in events:
                        self._report_incident(event)
                    if self._address.live and time.monotonic() - last_look_at > _BLIND_SECONDS:
                        raise InputError(self._address.shown, "no frame could be decoded")
                    ahead = 0 if self._address.live else opened + video.seconds - time.monotonic()
                    if self._stop.wait(max(ahead, 0)):
                        return
            finally:
                self._stream_seconds += video.seconds

    def _healthy(self) -> None:
        if not self._online:
            self._report("online")
        if self._faulty:
            self._report("recovered")
        self._online, self._faulty = True, False

    def _fault(self, cause: str) -> None:
        if not self._faulty:
            self._faulty = True
            self._report("fault", cause=cause)
            for incident in self._alarm.open:
                event = Event("escalate", incident, incident.peak)
                self._report_incident(event, cause="the camera was lost during the fire")

    def _report_incident(self, event: Event, **details: Any) -> None:
        if event.kind == "alarm":
            self._incident_numbers[event.incident] = next(self._numbers)
        number = self._incident_numbers[event.incident]
        self._report(event.kind, incident=number, **event.peak.to_json(), **details)
        if event.kind == "clear":
            del self._incident_numbers[event.incident]
