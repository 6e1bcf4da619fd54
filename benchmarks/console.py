"""The console with 128 cameras and a year of records: answer times, and the CPU of an open wall.

Usage: console.py CALM_VIDEO
"""

import shutil
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from cameras import SUB_STREAM, cpu_ms_a_second, encoded, start_cameras
from playwright.sync_api import sync_playwright
from timing import median_ms

from emberwatch.panel.changes import timestamp
from emberwatch.panel.record import Record
from emberwatch.storage.store import Store

CAMERAS, INCIDENTS, YEAR = 128, 100_000, 365 * 86400
FAULTS_AN_INCIDENT = 3
"""With its own four events, that makes a million."""
PATHS = [
    "/",
    "/api/status",
    "/api/cameras/7/picture",
    "/api/cameras/7/settings",
    "/api/incidents",
    "/api/incidents?camera=7&label=smoke&before=900",
    "/api/incidents?verdict=real",
    "/api/incidents/50000",
    "/api/events?limit=50",
    "/api/events?limit=50&camera=7&event=fault&event=recovered",
    "/api/events?limit=50&by=ann&event=snooze",
    "/api/events?limit=50&until=2001-01-01",
    "/api/events?limit=50&since=2100-01-01&by=ann",
    "/api/commissioning.html",
    "/api/report.html?since=2001-01-01",
    "/metrics",
]


def fill(folder: Path) -> None:
    store, first = Store(folder), time.time() - YEAR
    one = asdict(Record(0, "", "", "fire", 0.5, (0, 0, 1, 1), (1920, 1080), 0, 0, 0, bytes=0))
    one |= {"evidence": [(n / 5, 1.5, 1.0) for n in range(100)], "verdict": "false"}
    step = YEAR / INCIDENTS

    def put(table: str, **row) -> None:
        store.put(table, row | {"id": store.new_id(table)})

    def log(kind: str, at: float, **details) -> None:
        body = {"event": kind, "camera": camera, "time": timestamp(at), "id": "0" * 32, **details}
        put("events", time=at, incident=details.get("incident"), body=body)

    for id in range(1, INCIDENTS + 1):
        when, camera = first + (id - 1) * step, str(id % CAMERAS)
        times = dict.fromkeys(["start", "alarm", "cleared", "ended"], when)
        answer = {"answered": when + id % 90, "answered_by": "ann"}
        put("incidents", **one | times | answer | {"token": str(id), "camera": camera})
        for kind in ("alarm", "clear", "acknowledge", "mark"):
            log(
                kind,
                when,
                incident=id,
                **({"by": "ann"} if kind in ("acknowledge", "mark") else {}),
            )
        for number in range(FAULTS_AN_INCIDENT):
            at, span = when + 60 * number, step * CAMERAS / FAULTS_AN_INCIDENT
            log("fault", at, fault="offline", cause="no video is arriving")
            log("recovered", at + 20, fault="offline")
            start = when + number * span - CAMERAS * step
            put("periods", camera=camera, state="offline", start=start, end=start + 20)
            put("periods", camera=camera, state="watching", start=start + 20, end=start + span)
        if id % 5000 == 0:
            store.commit()
    store.close()


def main(calm: Path) -> None:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        fill(Path(folder, "emberwatch-data"))
        clips, kept = [encoded([calm], SUB_STREAM)], {"days": 400}
        _, watch = start_cameras(stack, Path(folder), clips, CAMERAS, retention=kept)
        process = psutil.Process(watch.process.pid)
        before = cpu_ms_a_second(process)
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(watch.url)
        page.locator(".tile img").first.wait_for()
        time.sleep(3)
        during = cpu_ms_a_second(process)
        browser.close()
        after = cpu_ms_a_second(process)
        print(f"CPU ms/s: {before:.0f} before, {during:.0f} with the wall open, {after:.0f} after")
        for path in PATHS:
            watch.api.get(path).raise_for_status()
            print(f"{median_ms(partial(watch.api.get, path), 7, 0):6.1f} ms  {path}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
