"""Apprise: push services, chat, e-mail and text messages."""

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from emberwatch.config.settings import NotifierSettings
from emberwatch.errors import InputError
from emberwatch.notifications.notifiers import DeliveryError, Notifier
from emberwatch.notifications.wording import message, title
from emberwatch.panel.changes import SiteEvent

_TYPES = {
    "fault": NotifyType.WARNING,
    "clear": NotifyType.SUCCESS,
    "recovered": NotifyType.SUCCESS,
    "test": NotifyType.INFO,
}


class AppriseNotifier(Notifier):
    def __init__(self, settings: NotifierSettings) -> None:
        # Without the masks, messages would point at pictures on Apprise's own site.
        asset = AppriseAsset(app_id="Emberwatch", image_url_mask="", image_url_logo="")
        self._apprise = Apprise(asset=asset)
        if not self._apprise.add(settings.url):
            raise InputError(f"notifier {settings.name}", "Apprise does not understand its URL")

    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        attachments = None
        if picture:
            attachments = AppriseAttachment()
            attachments.add(AttachMemory(picture, "snapshot.jpg", "image/jpeg"))
        if not self._apprise.notify(
            body=message(event),
            title=title(event),
            notify_type=_TYPES.get(event["event"], NotifyType.FAILURE),
            body_format=NotifyFormat.TEXT,
            attach=attachments,
        ):
            raise DeliveryError("the service could not be reached, or refused the message")


make = AppriseNotifier
