"""Delivery, at least once. A message leaves the store only when its notifier has taken it."""

from collections.abc import Iterable, Sequence

from emberwatch.config.settings import NotifierSettings
from emberwatch.notifications.links import Links
from emberwatch.notifications.message_queue import MessageQueue, Queued
from emberwatch.notifications.sender import Sender, digest_of
from emberwatch.panel.changes import Message
from emberwatch.storage.files import Files
from emberwatch.storage.store import Store

_ADDRESSES = "notifiers"


class Outbox:
    def __init__(
        self, notifiers: Sequence[NotifierSettings], store: Store, files: Files, links: Links
    ) -> None:
        self._store, self._files, self._links = store, files, links
        self.renamed = self._follow_renames(notifiers)
        """The notifiers of the last run that have another name now, or `None` if they are gone."""
        self.senders = {each.name: Sender(each, store, files, links) for each in notifiers}
        self._new: list[tuple[Sender, Queued]] = []
        self._save_addresses()

    def _follow_renames(self, notifiers: Sequence[NotifierSettings]) -> dict[str, str | None]:
        """A notifier is the same one if its name is, or else if its address is."""
        saved = self._store.get("states", _ADDRESSES)
        before, names = saved["body"] if saved else {}, {each.name for each in notifiers}
        new = {digest_of(each): each.name for each in notifiers if each.name not in before}
        renamed = {name: new.get(digest) for name, digest in before.items() if name not in names}
        for row in self._store.query("SELECT * FROM outbox"):
            if to := renamed.get(row["notifier"]):
                self._store.put("outbox", row | {"notifier": to})
            elif row["notifier"] in renamed:
                self._store.delete("outbox", row["id"])
        self._store.commit()
        return renamed

    def _save_addresses(self) -> None:
        digests = {name: digest_of(sender.settings) for name, sender in self.senders.items()}
        self._store.put("states", {"id": _ADDRESSES, "body": digests})

    def add(self, settings: NotifierSettings) -> Sender:
        sender = Sender(settings, self._store, self._files, self._links)
        self._discard(sender)
        self.senders = self.senders | {settings.name: sender}
        self._save_addresses()
        return sender

    def replace(self, name: str, settings: NotifierSettings) -> Sender:
        """What was waiting goes to the new one, which is yet to be started."""
        old, new = self.senders[name], Sender(settings, self._store, self._files, self._links)
        old.stop(0)
        new.waiting = MessageQueue(Queued(m.id, m.token, m.body) for m in old.waiting)
        if digest_of(old.settings) == digest_of(settings):
            new.history = old.history
        for message in new.waiting:
            self._stage(new, message)
        senders = (new if each is old else each for each in self.senders.values())
        self.senders = {each.settings.name: each for each in senders}
        self._save_addresses()
        return new

    def _stage(self, sender: Sender, message: Queued) -> None:
        row = {"id": message.id, "token": message.token, "body": message.body}
        self._store.put("outbox", row | {"notifier": sender.settings.name})

    def remove(self, name: str) -> None:
        self.senders[name].stop(0)
        self._discard(self.senders[name])
        self.senders = {key: value for key, value in self.senders.items() if key != name}
        self._save_addresses()

    def _discard(self, sender: Sender) -> None:
        while sender.waiting:
            self._store.delete("outbox", sender.waiting.pop().id)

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
            self._stage(sender, message)

    def dispatch(self) -> None:
        """Hand over what was posted, once the store has had its chance to keep it."""
        new, self._new = self._new, []
        for sender, message in new:
            sender.take(message)
