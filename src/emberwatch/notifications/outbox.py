"""Delivery, at least once. A message leaves the store only when its notifier has taken it."""

from collections.abc import Callable, Iterable
from threading import Condition, Thread
from time import monotonic

from emberwatch.config.settings import NotifierSettings
from emberwatch.errors import internal_error
from emberwatch.notifications.message_queue import MessageQueue, Queued
from emberwatch.notifications.notifiers import DeliveryError, Notifier, make_notifier
from emberwatch.panel.changes import Message
from emberwatch.storage.files import Files
from emberwatch.storage.store import Store

_LONGEST_PAUSE_SECONDS = 15.0


class Sender:
    """One notifier's queue and thread, so that a dead one delays no other."""

    def __init__(self, settings: NotifierSettings, store: Store, files: Files) -> None:
        self.settings = settings
        self.notifier: Notifier = make_notifier(settings)
        self._store = store
        self._files = files
        rows = store.query("SELECT * FROM outbox WHERE notifier = ? ORDER BY id", settings.name)
        self.waiting = MessageQueue(Queued(row["id"], row["token"], row["body"]) for row in rows)
        self._changed = Condition()
        self._stopped = False
        self.failure: str | None = None
        self._failing_since: float | None = None
        self.delivered = 0

    @property
    def failing_seconds(self) -> float:
        since = self._failing_since
        return 0 if since is None else monotonic() - since

    def start(self, acknowledge: Callable[[str], None]) -> None:
        self.notifier.start(acknowledge)
        Thread(target=self._run, name=f"notifier {self.settings.name}", daemon=True).start()

    def take(self, message: Queued) -> None:
        with self._changed:
            for superseded in self.waiting.add(message):
                self._store.delete("outbox", superseded.id)
            self._changed.notify_all()

    def _run(self) -> None:
        pause = 0.0
        while True:
            with self._changed:
                if pause and not self._stopped:
                    self._changed.wait(pause)
                self._changed.wait_for(lambda: self.waiting or self._stopped)
                if self._stopped:
                    return
                message = self.waiting.next()
            self.failure = self._try(message)
            if self.failure:
                message.attempts += 1
                self._failing_since = self._failing_since or monotonic()
                pause = min(max(2 * pause, 1), _LONGEST_PAUSE_SECONDS)
                continue
            pause, self._failing_since = 0, None
            self.delivered += 1
            with self._changed:
                if message in self.waiting:
                    self.waiting.remove(message)
                    self._store.delete("outbox", message.id)
                self._changed.notify_all()
                if not self._stopped:
                    self._store.commit()

    def _try(self, message: Queued) -> str | None:
        picture = self._files.read(message.token, "snapshot.jpg") if message.token else None
        # It may be the picture that is being refused.
        for attached in (picture, None) if picture and message.attempts > 1 else (picture,):
            try:
                self.notifier.send(message.body, attached)
                return None
            except DeliveryError as error:
                failure = str(error)
            except Exception as error:
                failure = internal_error(error)
        return failure

    def stop(self, deadline: float) -> None:
        """What is not delivered by `deadline` goes out after the next start."""
        with self._changed:
            self._changed.wait_for(lambda: not self.waiting or self.failure, deadline - monotonic())
            self._stopped = True
            self._changed.notify_all()
        self.notifier.close()


class Outbox:
    def __init__(self, notifiers: Iterable[NotifierSettings], store: Store, files: Files) -> None:
        self._store = store
        self._files = files
        self.senders = {each.name: Sender(each, store, files) for each in notifiers}
        self._new: list[tuple[Sender, Queued]] = []

    def add(self, settings: NotifierSettings) -> Sender:
        sender = Sender(settings, self._store, self._files)
        self.senders = self.senders | {settings.name: sender}
        return sender

    def remove(self, name: str) -> None:
        self.senders[name].stop(0)
        self.senders = {key: value for key, value in self.senders.items() if key != name}

    def holding(self, incident: int) -> list[str]:
        """The notifiers that have yet to take something about an incident."""
        senders = self.senders.items()
        return [name for name, c in senders if any(m.subject == incident for m in c.waiting[:])]

    def post(self, messages: Iterable[Message]) -> None:
        """Stage them in the store. They go out at `dispatch`, even if that fails."""
        new = [
            (self.senders[name], Queued(self._store.new_id("outbox"), token, event))
            for name, event, token in messages
            if name in self.senders
        ]
        self._new += new
        for sender, message in new:
            row = {"id": message.id, "token": message.token, "body": message.body}
            self._store.put("outbox", row | {"notifier": sender.settings.name})

    def dispatch(self) -> None:
        """Hand over what was posted, once the store has had its chance to keep it."""
        new, self._new = self._new, []
        for sender, message in new:
            sender.take(message)
