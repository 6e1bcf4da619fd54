"""One notifier's undelivered messages: which goes next, and which no longer matter."""

from dataclasses import dataclass

from emberwatch.notifications.wording import urgency
from emberwatch.panel.changes import SiteEvent

_MAX_WAITING = 1000
_URGENT = ("alarm", "escalate")


@dataclass(eq=False)
class Queued:
    id: int
    token: str | None
    body: SiteEvent
    attempts: int = 0
    retry_at: float = 0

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
        if urgency(message.body) == "high" and message.body.get("sight") != "no_longer_seen":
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

    def firsts(self, of_incidents: bool) -> list[Queued]:
        """The first of each subject, most urgent first, among incidents' messages or the rest."""
        lane = (m for m in reversed(self) if ("incident" in m.body) == of_incidents)
        firsts = {message.subject: message for message in lane}.values()
        return sorted(firsts, key=lambda m: (urgency(m.body) != "high", m.attempts, m.id))
