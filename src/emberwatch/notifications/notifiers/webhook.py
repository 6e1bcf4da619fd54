"""A POST of the event as JSON."""

from base64 import b64encode

from emberwatch.config.fields import revealed
from emberwatch.config.settings import NotifierSettings
from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import Notifier
from emberwatch.notifications.wording import message, title
from emberwatch.panel.changes import SiteEvent


class Webhook(Notifier):
    def __init__(self, settings: NotifierSettings) -> None:
        self._endpoint = Endpoint(
            f"notifier {settings.name}", settings.url, settings.user, revealed(settings.password)
        )

    def send(self, event: SiteEvent, picture: bytes | None) -> None:
        body = event | {"title": title(event), "message": message(event)}
        if picture:
            body["snapshot"] = b64encode(picture).decode()
        self._endpoint.request("POST", body)


make = Webhook
