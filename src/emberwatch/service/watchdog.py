"""Noticing that a live camera has stopped giving pictures, by its own rhythm."""

from time import monotonic

from emberwatch.media.video import NO_VIDEO, TIMEOUT_SECONDS
from emberwatch.pipeline.rhythm import SLOW_SECONDS, Rhythm
from emberwatch.service.reports import Lost

SLOW = f"it sends less than a picture every {SLOW_SECONDS:.0f} s, which is too few to catch a fire"
UNDECODABLE = "no frame could be decoded"
_SILENT_SECONDS = 5.5
_UNDECODABLE_SECONDS = 9.0
_FIRST_PACKET_SECONDS = 13.5
_FIRST_PICTURE_SECONDS = 35.0
_FIRST_KEYFRAME_SECONDS = 130.0
_UNKNOWN_RHYTHM_SECONDS = 65.0
_MISSED_PICTURES = 2.5


class Watchdog:
    """It is asked from another thread, as a name lookup or a webcam can hang without a timeout."""

    def __init__(self, rhythm: Rhythm, http: bool) -> None:
        self._rhythm = rhythm
        self._http = http
        self._heard_at = self._looked_at = monotonic()
        self._ever_looked = self.decoding = self._had_keyframe = False

    def connected(self) -> None:
        self._heard_at = self._looked_at = monotonic()
        self.decoding = self._had_keyframe = False

    def keyframe(self) -> None:
        """Nothing can be decoded before a connection's first."""
        if not (self._had_keyframe or self.decoding):
            self._had_keyframe, self._looked_at = True, monotonic()

    def heard(self) -> None:
        self._heard_at = monotonic()

    def looked(self) -> None:
        self._looked_at = monotonic()
        self._ever_looked = self.decoding = True

    @property
    def timeout(self) -> float:
        """For a connection: long enough that it outlasts the wait for the next picture."""
        if self._rhythm.seconds is not None:
            return max(TIMEOUT_SECONDS, _MISSED_PICTURES * self._rhythm.seconds)
        return _UNKNOWN_RHYTHM_SECONDS if self._http or self._ever_looked else TIMEOUT_SECONDS

    @property
    def too_slow(self) -> bool:
        return (self._rhythm.seconds or 0) > SLOW_SECONDS

    def check(self, busy: bool) -> Lost | None:
        """A `busy` machine looks less often."""
        silent, rhythm = monotonic() - self._heard_at, self._rhythm.seconds
        if rhythm is None and self._ever_looked:
            return Lost(SLOW, "slow") if silent > SLOW_SECONDS else None
        limit = SLOW_SECONDS if self._http else _FIRST_PACKET_SECONDS
        if rhythm is not None and (self._ever_looked or not self._http):
            usual = _SILENT_SECONDS if self._ever_looked else _FIRST_PACKET_SECONDS
            limit = max(usual, _MISSED_PICTURES * rhythm)
        if silent > limit:
            return Lost(NO_VIDEO)
        patient = busy or not self.decoding
        limit = max(limit, _FIRST_PICTURE_SECONDS if patient else _UNDECODABLE_SECONDS)
        limit = limit if self.decoding or self._had_keyframe else _FIRST_KEYFRAME_SECONDS
        return Lost(UNDECODABLE) if self._heard_at - self._looked_at > limit else None
