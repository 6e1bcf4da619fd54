"""From a confirmed fire to the first notifier's request, behind a backlog and beside a dead one."""

import socket
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2

from emberwatch.config.settings import CameraSettings, Settings
from emberwatch.detections import Detection, Detections
from emberwatch.media.scenes import burning, garden
from emberwatch.service.camera import Camera
from emberwatch.service.reports import Alarmed, Picture
from emberwatch.service.site import Site

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Hook, until

BACKLOG, FIRES = 1000, 20


def main() -> None:
    peak, arrived = Detection("fire", 0.8, (0.55, 0.5, 0.7, 0.8)), {}
    pixels = cv2.resize(burning(garden(), 4, 1), (1920, 1080))
    picture = Picture(pixels, (1920, 1080), Detections.of([peak], ("fire", "smoke")))

    def answer(body: dict) -> int:
        arrived.setdefault(body["camera"], time.perf_counter())
        return 200 if body["event"] == "alarm" else 503

    with Hook() as hook, socket.create_server(("127.0.0.1", 0)) as dead, TemporaryDirectory() as at:
        hook.status, urls = answer, [f"http://127.0.0.1:{dead.getsockname()[1]}", hook.url]
        site = Site(Settings(data_dir=at, notifiers=[{"webhook": url} for url in urls]))
        with site.change() as panel:
            for number in range(BACKLOG):
                old = (
                    ("fault", {"fault": "offline"})
                    if number % 2
                    else ("clear", {"incident": -number})
                )
                event = panel.changes.log(old[0], f"old {number}", **old[1])
                panel.changes.send(site.outbox.senders, event)
        for sender in site.outbox.senders.values():
            sender.start(print)
        delays = []
        for name in map(str, range(FIRES)):
            time.sleep(0.3)
            site.panel.add_camera(name, None)
            camera = Camera(CameraSettings(name=name, url="0"), site)
            confirmed = time.perf_counter()
            camera.report(Alarmed(name, peak, picture, 1, [], {}, [(0, bytes(5_000_000))], False))
            delays.append(1000 * (until(lambda name=name: arrived.get(name)) - confirmed))
        site.close(0)
    print(f"Median {median(delays):.0f} ms, worst {max(delays):.0f} ms, over {FIRES} fires")


if __name__ == "__main__":
    main()
