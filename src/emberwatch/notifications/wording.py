"""Events in words, for people."""

from typing import Literal

from emberwatch.panel.changes import SiteEvent

_REMINDERS = {
    "seen": "still going on",
    "no_longer_seen": "nobody has answered",
    "unknown": "not known to be out",
}
_SIGHT = {
    "no_longer_seen": "It is no longer seen",
    "unknown": "The camera cannot show whether it is out",
}


def urgency(event: SiteEvent) -> Literal["high", "normal", "low"]:
    """A fire must wake someone, and nothing else may."""
    if event["event"] in ("alarm", "escalate", "reminder") and not event.get("drill"):
        return "high"
    return "low" if event["event"] in ("clear", "recovered") else "normal"


def title(event: SiteEvent) -> str:
    where = event.get("camera") or "Emberwatch"
    if "fault" in event and (others := event.get("also")):
        where += f" and {len(others)} more"
    if event.get("area"):
        where += f" ({event['area']})"
    what = event.get("label", "").upper()
    text = {
        "alarm": f"{what} at {where}",
        "escalate": f"{what} at {where}: worse",
        "reminder": f"{what} at {where}: {_REMINDERS[event.get('sight', 'seen')]}",
        "clear": f"Clear: {where}",
        "fault": f"Fault: {where}",
        "recovered": f"Recovered: {where}",
    }.get(event["event"], f"{where}: {event['event']}")
    return f"DRILL, not a real fire: {text}" if event.get("drill") else text


def message(event: SiteEvent) -> str:
    """It repeats the title, which some services drop."""
    parts = [title(event)]
    if event["event"] in ("alarm", "escalate", "reminder"):
        for heading, key in (("Go to", "location"), ("What to do", "instructions")):
            if text := " ".join(event.get(key, "").split()).rstrip("."):
                parts.append(f"{heading}: {text}")
    if cause := event.get("cause"):
        parts.append(cause[0].upper() + cause[1:])
    if sight := _SIGHT.get(event.get("sight", "")):
        parts.append(sight)
    if event.get("unanswered"):
        parts.append("Someone must still check the place, and acknowledge it")
    if others := event.get("also"):
        parts.append(f"Also {'at' if 'fault' in event else 'seen by'} {', '.join(others)}")
    if "incident" in event:
        numbers = [event["incident"], *event.get("other_incidents", ())]
        parts.append(f"Incident{'s' * bool(numbers[1:])} {', '.join(map(str, numbers))}")
    parts.append(event["time"].replace("T", " ").replace("Z", " UTC"))
    if link := event.get("link"):
        parts.append(f"Look, and acknowledge: {link}")
    return ". ".join(parts)
