"""One notifier's deliveries, so that a dead one delays no other.

It has two threads: what is said of incidents never waits behind an attempt to tell of a fault.
"""

import hashlib
import time
from threading import Condition, Thread
from time import monotonic
from typing import Any

from emberwatch.config.settings import NotifierSettings
from emberwatch.errors import internal_error
from emberwatch.notifications.links import Links
from emberwatch.notifications.message_queue import MessageQueue, Queued
from emberwatch.notifications.notifiers import Acknowledge, DeliveryError, Notifier, make_notifier
from emberwatch.notifications.wording import urgency
from emberwatch.storage.files import Files
from emberwatch.storage.store import Store

_LONGEST_RETRY_SECONDS, _LONGEST_PAUSE_SECONDS = 15.0, 5.0
_LONGEST_RETRY_AFTER_SECONDS = 300.0
_ATTEMPT_SECONDS = 45.0


def digest_of(settings: NotifierSettings) -> str:
    """Too short to confirm a guess at the URL's secrets by."""
    return hashlib.sha256(settings.url.encode()).hexdigest()[:6]


class Sender:
    def __init__(
        self, settings: NotifierSettings, store: Store, files: Files, links: Links
    ) -> None:
        self.settings = settings
        self.notifier: Notifier = make_notifier(settings)
        self._store, self._files, self._links = store, files, links
        rows = store.query("SELECT * FROM outbox WHERE notifier = ? ORDER BY id", settings.name)
        self.waiting = MessageQueue(Queued(row["id"], row["token"], row["body"]) for row in rows)
        self._changed = Condition()
        self._stopped = False
        self._failure: str | None = None
        self._failing_since: float | None = None
        self.delivered = 0
        saved = store.get("states", self._state_id)
        self.history: dict[str, Any] = saved["body"] if saved else {}
        """When it last `succeeded`, and the `cause` if it has failed since."""

    @property
    def _state_id(self) -> str:
        return f"deliveries:{digest_of(self.settings)}:{self.settings.name}"

    def note(self, failure: str | None) -> None:
        """Of a delivery, or of a test."""
        history = self.history | {"cause": failure} if failure else {"succeeded": time.time()}
        if history != self.history:
            self.history = history
            self._store.put("states", {"id": self._state_id, "body": history})

    @property
    def failure(self) -> str | None:
        return self.notifier.failure or (self._failure if self.waiting else None)

    def failing_seconds(self) -> float:
        """Call it often."""
        self._failing_since = (self._failing_since or monotonic()) if self.failure else None
        return monotonic() - self._failing_since if self._failing_since else 0

    def start(self, acknowledge: Acknowledge | None) -> None:
        self.notifier.start(acknowledge)
        for of_incidents in (True, False):
            name = f"notifier {self.settings.name}"
            Thread(target=self._run, args=(of_incidents,), name=name, daemon=True).start()

    def take(self, message: Queued) -> None:
        with self._changed:
            for superseded in self.waiting.add(message):
                self._store.delete("outbox", superseded.id)
            self._changed.notify_all()

    def _next(self, of_incidents: bool, paused_until: float) -> Queued | None:
        """Waits for one that is due. The first attempt at news of a fire waits for no pause."""
        with self._changed:
            while not self._stopped:
                due = {
                    m: 0
                    if urgency(m.body) == "high" and not m.attempts
                    else max(m.retry_at, paused_until)
                    for m in self.waiting.firsts(of_incidents)
                }
                if ready := next((m for m, at in due.items() if at <= monotonic()), None):
                    return ready
                self._changed.wait(min(due.values()) - monotonic() if due else None)
        return None

    def _run(self, of_incidents: bool) -> None:
        pause = paused_until = 0.0
        while message := self._next(of_incidents, paused_until):
            if error := self._try(message):
                self._failure = str(error)
                self.note(self._failure)
                asked = min(error.retry_after, _LONGEST_RETRY_AFTER_SECONDS)
                pause = min(max(2 * pause, 0.5), _LONGEST_PAUSE_SECONDS)
                paused_until = monotonic() + max(pause, asked)
                # One that is refused waits longer than the others, and so holds up none of them.
                retry = min(2 ** min(message.attempts, 10), _LONGEST_RETRY_SECONDS)
                message.attempts, message.retry_at = message.attempts + 1, monotonic() + retry
                continue
            pause, self._failure, self.delivered = 0, None, self.delivered + 1
            self.note(None)
            with self._changed:
                if message in self.waiting:
                    self.waiting.remove(message)
                    self._store.delete("outbox", message.id)
                self._changed.notify_all()
                if not self._stopped:
                    self._store.commit()

    def _try(self, message: Queued) -> DeliveryError | None:
        """On a thread that can be left behind, as not every library's calls have a deadline."""
        outcome: list[DeliveryError | None] = []
        attempt = Thread(target=lambda: outcome.append(self._send(message)), daemon=True)
        attempt.start()
        attempt.join(_ATTEMPT_SECONDS)
        return outcome[0] if outcome else DeliveryError("it did not answer in time")

    def _send(self, message: Queued) -> DeliveryError | None:
        body, token, failure = message.body, message.token, None
        picture = self._files.read(token, "snapshot.jpg") if token else None
        if token and urgency(body) == "high":
            link = self._links.make(
                body["incident"], token, body.get("revision", 1), self.settings.name
            )
            body = body | ({"link": link} if link else {})
        # It may be the picture that is being refused.
        for attached in (picture, None) if picture and message.attempts > 1 else (picture,):
            try:
                self.notifier.send(body, attached)
                return None
            except DeliveryError as error:
                failure = error
            except Exception as error:
                failure = DeliveryError(internal_error(error))
        return failure

    def stop(self, deadline: float) -> None:
        """What is not delivered by `deadline` goes out after the next start."""
        with self._changed:
            self._changed.wait_for(lambda: not self.waiting or self.failure, deadline - monotonic())
            self._stopped = True
            self._changed.notify_all()
        self.notifier.close()
