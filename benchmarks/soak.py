"""Memory, open files and threads while cameras drop in and out, and now and then catch fire.

Usage: soak.py [MINUTES]
"""

import random
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from emberwatch.media.scenes import record_garden

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Hook, Publisher, Watch, mediamtx, rtsp_url

CAMERAS, STEP_SECONDS, REPORT_MINUTES = 8, 5, 5


def main(minutes: int) -> None:
    chance = random.Random(0)
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        record_garden(calm := folder / "calm.mp4", 4)
        record_garden(fire := folder / "fire.mp4", 20, fire=(0, 4))
        port, hook = stack.enter_context(mediamtx(folder)), stack.enter_context(Hook())
        senders = [stack.enter_context(ExitStack()) for _ in range(CAMERAS)]
        cameras = [rtsp_url(port, number) for number in range(CAMERAS)]
        site = {"cameras": cameras, "notifiers": [{"webhook": hook.url}]}
        watch = stack.enter_context(Watch(folder, **site))
        process = psutil.Process(watch.process.pid)
        for minute in range(REPORT_MINUTES, minutes + 1, REPORT_MINUTES):
            samples = []
            for _ in range(60 * REPORT_MINUTES // STEP_SECONDS):
                senders[number := chance.randrange(CAMERAS)].close()
                if chance.random() < 0.7:
                    clip = fire if chance.random() < 0.1 else calm
                    senders[number].enter_context(Publisher(clip, port, number))
                time.sleep(STEP_SECONDS)
                samples.append(
                    (process.memory_info().rss / 1e6, process.num_fds(), process.num_threads())
                )
            mb, files, threads = map(median, zip(*samples, strict=True))
            so_far = f"{len(watch.of('fault'))} faults and {len(watch.of('alarm'))} alarms so far"
            print(
                f"{minute} min: {mb:.0f} MB, {files:.0f} files, {threads:.0f} threads; {so_far}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
