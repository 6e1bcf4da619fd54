"""The report and the commissioning sheet, each as one HTML file that needs nothing else."""

import math
import sqlite3
import time
from base64 import b64encode
from datetime import datetime, tzinfo
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from emberwatch.config.zones import ZoneSettings
from emberwatch.panel.changes import SiteEvent
from emberwatch.pipeline.flame_size import smallest_flame
from emberwatch.reports.figures import Figures, roster_of
from emberwatch.storage.files import Files, view_token
from emberwatch.storage.roster import Entry
from emberwatch.storage.store import reading

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
_ACTIONS = {
    "acknowledge": "Acknowledged",
    "close": "Closed",
    "snooze": "Snoozed",
    "wake": "Ended the snooze",
    "add": "Added",
    "remove": "Removed",
}


def report(data_dir: Path, since: float, until: float, zone: tzinfo | None = None) -> str:
    """It ends with the commissioning sheet. Times are in `zone`, or this machine's."""
    with reading(data_dir) as db:
        figures = Figures(db, since, until, time.time())
        return _render("report.html", zone, figures=figures, cameras=_cameras(db, data_dir))


def commissioning_sheet(data_dir: Path, zone: tzinfo | None = None) -> str:
    with reading(data_dir) as db:
        return _render("commissioning.html", zone, cameras=_cameras(db, data_dir))


def _render(template: str, zone: tzinfo | None, **values: Any) -> str:
    def moment(at: float | str) -> str:
        seconds = datetime.fromisoformat(at).timestamp() if isinstance(at, str) else at
        written = datetime.fromtimestamp(seconds, zone).astimezone(zone).isoformat(" ", "seconds")
        return f"{written[:19]} {written[19:]}"

    pages = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"moment": moment, "duration": _duration, "share": _share, "action": _action}
    return pages.get_template(template).render(
        now=time.time(), version=version("emberwatch"), **values
    )


def _cameras(db: sqlite3.Connection, data_dir: Path) -> list[dict[str, Any]]:
    present = {name: entry for name, entry in roster_of(db).items() if entry.state == "present"}
    return [_camera(db, Files(data_dir), *pair) for pair in sorted(present.items())]


def _camera(db: sqlite3.Connection, files: Files, name: str, entry: Entry) -> dict[str, Any]:
    def latest(sql: str) -> Any:
        return db.execute(f"{sql} LIMIT 1", [name]).fetchone()

    drill = latest("SELECT body FROM events WHERE camera = ? AND kind = 'drill' ORDER BY id DESC")
    state = latest(
        "SELECT * FROM periods WHERE id = (SELECT max(id) FROM periods WHERE camera = ?)"
    )
    jpeg, said = files.read(view_token(entry.id), "frame.jpg"), entry.described
    lens = said.get("distance_metres"), said.get("lens_degrees")
    return said | {
        "name": name,
        "size": entry.size,
        "picture": jpeg and b64encode(jpeg).decode(),
        "zones": [ZoneSettings.model_validate(zone) for zone in said.get("ignore", ())],
        "flame": entry.size and smallest_flame(entry.size, *lens),
        "drill": drill and drill["body"],
        "state": state,
    }


def _duration(seconds: float) -> str:
    left, parts = round(seconds), list[str]()
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        count, left = divmod(left, length)
        parts += [f"{count}\xa0{unit}"] if count or parts else []
    return " ".join(part for part in parts[:2] if not part.startswith("0")) or "0\xa0s"


def _share(part: float, whole: float) -> str:
    """Rounded down, so that 100% means all of it."""
    return f"{math.floor(1e4 * part / whole + 1e-6) / 100:.2f}%" if whole > 0 else "not recorded"


def _action(event: SiteEvent) -> str:
    kind: str = event["event"]
    text = {
        "mark": f"Marked as {event.get('verdict') or 'undecided'}",
        "change": "Changed "
        + ", ".join("zones" if k == "ignore" else k for k in event.get("settings", ())),
        "rename": f"Renamed from {event.get('was')}",
        "learn": f"Taught it look-alikes from {event.get('incidents')} false alarms",
        "forget": "Had it forget its look-alikes",
        "accept": "Accepted a new " + ("certificate" if "certificate" in event else "view"),
    }.get(kind) or _ACTIONS.get(kind, kind)
    text += f" (incident {event['incident']})" if "incident" in event else ""
    return text + (f": {event['note']}" if event.get("note") else "")
