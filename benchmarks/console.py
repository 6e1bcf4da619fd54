"""The console with 48 cameras and 100,000 incidents: answer times, and the CPU of an open wall.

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
from cameras import SCENARIOS, cpu_ms_a_second, encoded, start_cameras
from playwright.sync_api import sync_playwright
from timing import median_ms

from emberwatch.panel.record import Record
from emberwatch.storage.store import Store

INCIDENTS = 100_000
PATHS = [
    "/",
    "/api/status",
    "/api/cameras/7/picture",
    "/api/incidents",
    "/api/incidents?camera=7&label=smoke&before=900",
    "/api/incidents?verdict=real",
    "/api/incidents/50000",
    "/api/events",
    "/metrics",
]


def fill(folder: Path) -> None:
    store, now = Store(folder), time.time()
    one = asdict(Record(0, "", "", "fire", 0.5, (0, 0, 1, 1), (1920, 1080), 0, 0, 0, bytes=0))
    one["evidence"] = [(n / 5, 1.5, 1.0) for n in range(100)]
    for id in range(1, INCIDENTS + 1):
        when = now - (INCIDENTS - id) * 60
        times = dict.fromkeys(["start", "alarm", "cleared", "ended"], when)
        store.put("incidents", one | times | {"id": id, "token": str(id), "camera": str(id % 48)})
        store.put("events", {"id": id, "time": when, "incident": id, "body": {"event": "alarm"}})
    store.close()


def main(calm: Path) -> None:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        fill(Path(folder, "emberwatch-data"))
        _, watch = start_cameras(stack, Path(folder), encoded([calm], SCENARIOS["48"]), 48)
        process = psutil.Process(watch.process.pid)
        before = cpu_ms_a_second(process)
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(watch.url)
        page.locator(".tile img").last.wait_for()
        time.sleep(3)
        during = cpu_ms_a_second(process)
        browser.close()
        after = cpu_ms_a_second(process)
        print(f"CPU ms/s: {before:.0f} before, {during:.0f} with the wall open, {after:.0f} after")
        for path in PATHS:
            watch.api.get(path).raise_for_status()
            print(f"{median_ms(partial(watch.api.get, path), 15, 0):6.1f} ms  {path}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
