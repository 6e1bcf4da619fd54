"""Events in words, for people."""

from typing import Any

SiteEvent = dict[str, Any]
"""As `watch --json` prints it."""


def title(event: SiteEvent) -> str:
    where = event.get("camera") or "Emberwatch"
    if event.get("area"):
        where += f" ({event['area']})"
    what = event.get("label", "").upper()
    text = {
        "alarm": f"{what} at {where}",
        "escalate": f"{what} at {where}: worse",
        "reminder": f"{what} at {where}: still going on",
        "clear": f"Clear: {where}",
        "fault": f"Fault: {where}",
        "recovered": f"Recovered: {where}",
    }.get(event["event"], f"{where}: {event['event']}")
    return f"DRILL, not a real fire: {text}" if event.get("drill") else text


def message(event: SiteEvent) -> str:
    """It repeats the title, which some services drop."""
    parts = [title(event)]
    if cause := event.get("cause"):
        parts.append(cause[0].upper() + cause[1:])
    if others := event.get("also"):
        parts.append(f"Also seen by {', '.join(others)}")
    if "incident" in event:
        parts.append(f"Incident {event['incident']}")
    return ". ".join([*parts, event["time"].replace("T", " ").replace("Z", " UTC")])
