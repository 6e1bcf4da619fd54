"""A POST of the event as JSON."""

from base64 import b64encode

from emberwatch.watch.notify.http import Endpoint
from emberwatch.watch.notify.notifiers import Notifier
from emberwatch.watch.notify.wording import Event, message, title
from emberwatch.watch.settings.model import NotifierSettings, revealed


class Webhook(Notifier):
    def __init__(self, settings: NotifierSettings) -> None:
        self._endpoint = Endpoint(
            f"notifier {settings.name}", settings.url, settings.user, revealed(settings.password)
        )

    def send(self, event: Event, picture: bytes | None) -> None:
        body = event | {"title": title(event), "message": message(event)}
        if picture:
            body["snapshot"] = b64encode(picture).decode()
        self._endpoint.request("POST", body)


make = Webhook
