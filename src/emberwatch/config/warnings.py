"""What is allowed in a set-up, but unlikely to be meant."""

from collections.abc import Iterable, Sequence

from emberwatch.config.settings import CameraSettings, NotifierSettings


def is_ntfy(url: str) -> bool:
    """Whether an http(s) URL looks like an ntfy topic's."""
    return (
        url.lower().startswith("http") and "ntfy" in url.lower().partition("://")[2].split("/")[0]
    )


def warnings_of(
    notifiers: Sequence[NotifierSettings], cameras: Iterable[CameraSettings]
) -> list[str]:
    cameras, found = list(cameras), []
    known = {camera.name for camera in cameras} | {camera.area for camera in cameras}
    for each in notifiers:
        if each.webhook and is_ntfy(each.url):
            found.append(
                f"Notifier {each.name} looks like ntfy, which shows a webhook as raw JSON at "
                "normal priority; give it as `apprise: ntfys://HOST/TOPIC`"
            )
        for name in sorted({*(each.cameras or ()), *(each.areas or ())} - known):
            found.append(f"Notifier {each.name} is limited to {name}, which does not exist")
    return found if notifiers else ["No notifier is set up, so nobody is told of a fire"]
