"""One notifier's undelivered messages: which goes next, and which no longer matter."""

from dataclasses import dataclass

from emberwatch.panel.changes import SiteEvent

_MAX_WAITING = 1000
_URGENT = ("alarm", "escalate")


@dataclass(eq=False)
class Queued:
    id: int
    token: str | None
    body: SiteEvent
    attempts: int = 0

    @property
    def subject(self) -> object:
        return self.body.get("incident") or self.body.get("camera")


class MessageQueue(list[Queued]):
    def add(self, message: Queued) -> list[Queued]:
        """Gives the messages that it supersedes, which have left the queue."""
        self.append(message)
        # After a long outage, what matters is the alarms and the latest of the rest.
        minor = [m for m in self if m.body["event"] not in _URGENT]
        reminders = [
            m for m in minor if m.body["event"] == "reminder" and m.subject == message.subject
        ]
        superseded = {*minor[:-_MAX_WAITING], *reminders[:-1]}
        urgent = message.body["event"] in (*_URGENT, "reminder") and not message.body.get("drill")
        if urgent and (message.body.get("sight") != "no_longer_seen"):
            # It may go first, and these would then contradict it.
            burning = {message.body["camera"], *message.body.get("also", ())}
            superseded |= {
                m
                for m in self
                if m.body["camera"] in burning
                and (m.body["event"] == "clear" or m.body.get("drill"))
            }
        self[:] = [m for m in self if m not in superseded]
        return list(superseded)

    def next(self) -> Queued:
        """Each subject in order. Alarms go first, and one that is refused holds up no other."""
        firsts = {message.subject: message for message in reversed(self)}.values()
        return min(firsts, key=lambda m: (m.attempts, m.body["event"] not in _URGENT, m.id))
