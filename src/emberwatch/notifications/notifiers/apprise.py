"""Apprise: push services, chat, e-mail and text messages."""

import copy
from collections import deque
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory
from apprise.utils.parse import parse_urls

from emberwatch.config.settings import NotifierSettings
from emberwatch.errors import InputError
from emberwatch.notifications.notifiers import DeliveryError, Notifier
from emberwatch.notifications.wording import message, title, urgency
from emberwatch.panel.changes import SiteEvent

_TYPES = {
    "fault": NotifyType.WARNING,
    "clear": NotifyType.SUCCESS,
    "recovered": NotifyType.SUCCESS,
    "test": NotifyType.INFO,
}
_PRIORITY_KEYS = ("priority", "level", "urgency")
_PRIORITY_WORDS = {
    "high": "emergency max critical now urgent P1 time_sensitive high".split(),
    "low": "low passive silent P4".split(),
}
"""What services call them, best first."""
# Without the masks, messages would point at pictures on Apprise's own site.
_ASSET = AppriseAsset(app_id="Emberwatch", image_url_mask="", image_url_logo="")


class AppriseNotifier(Notifier):
    def __init__(self, settings: NotifierSettings) -> None:
        urls = parse_urls(settings.url)  # type: ignore[no-untyped-call]
        if not urls or not all(map(_service, urls)):
            raise InputError(f"notifier {settings.name}", "Apprise does not understand its URL")
        self._recipients = {
            level: [each for url in urls for each in _recipients(_service(_at(url, level)))]
            for level in ("high", "normal", "low")
        }
        self._reached: deque[tuple[str, int]] = deque(maxlen=10_000)

    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        """Only the recipients that have not had it yet are tried again."""
        recipients, failed = self._recipients[urgency(event)], 0
        for number, recipient in enumerate(recipients):
            if "id" in event and (event["id"], number) in self._reached:
                continue
            attachments = None
            if picture:
                attachments = AppriseAttachment()
                attachments.add(AttachMemory(picture, "snapshot.jpg", "image/jpeg"))
            if Apprise(recipient, asset=_ASSET).notify(
                body=message(event),
                title=title(event),
                notify_type=_TYPES.get(event["event"], NotifyType.FAILURE),
                body_format=NotifyFormat.TEXT,
                attach=attachments,
            ):
                self._reached.append((event.get("id", ""), number))
            else:
                failed += 1
        if failed:
            which = f" for {failed} of {len(recipients)} recipients" * (len(recipients) > 1)
            raise DeliveryError(f"the service could not be reached, or refused the message{which}")


def _service(url: str) -> Any:
    return Apprise.instantiate(url, asset=_ASSET)


def _at(url: str, level: str) -> str:
    """The URL with that priority, if its service has any and the user has named none."""
    arguments = _service(url).template_args
    key = next((key for key in _PRIORITY_KEYS if "values" in arguments.get(key, ())), None)
    if level == "normal" or not key or set(_PRIORITY_KEYS) & set(parse_qs(url.partition("?")[2])):
        return url
    choices = arguments[key]["values"]
    choices = list(choices.values() if isinstance(choices, dict) else choices)
    if isinstance(choices[0], int):
        chosen = max(choices) if level == "high" else sorted(choices)[len(choices) > 3]
    else:
        chosen = next((word for word in _PRIORITY_WORDS[level] if word in choices), None)
    return url if chosen is None else f"{url}{'&' if '?' in url else '?'}{key}={chosen}"


def _recipients(service: Any) -> Iterator[Any]:
    """Apprise gives one answer for all of a URL's recipients, so each gets a copy of its own."""
    for name in ("targets", "topics"):
        if isinstance(targets := vars(service).get(name), list) and len(targets) > 1:
            for target in targets:
                setattr(single := copy.copy(service), name, [target])
                yield single
            return
    yield service


make = AppriseNotifier
