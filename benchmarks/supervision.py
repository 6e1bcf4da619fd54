"""The faults that videos raise, and what supervision costs.

Usage: supervision.py VIDEO_OR_FOLDER... Each video is looped until it has lasted two minutes, which
is longer than any fault takes. One of under 3 s is played once: looped, it would show the same
keyframe again and again, and so be frozen indeed.
"""

import sys
import time
from pathlib import Path

from emberwatch.address import Address
from emberwatch.media.decoder import Decoder
from emberwatch.media.files import VIDEO_SUFFIXES, media_files
from emberwatch.media.video import Video
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.health import Health
from emberwatch.pipeline.pipeline import Pipeline

SECONDS = 120


class TimedHealth(Health):
    seconds = looks = 0

    def observe(self, *arguments) -> None:
        started = time.thread_time()
        super().observe(*arguments)
        TimedHealth.seconds += time.thread_time() - started
        TimedHealth.looks += 1


def faults_of(path: Path, pipeline: Pipeline) -> tuple[dict[str, float], float, float]:
    """When each kind first came, the video's length, and how long it was watched."""
    health, faults, watched = TimedHealth(), {}, 0.0
    processor = pipeline.new_processor(pipeline.new_alarm(), health)
    while watched < SECONDS:
        with Video(Address.file(path)) as video:
            sampler, processor.start = FrameSampler(Decoder(video.coding)), watched
            for packet in video.packets():
                list(processor.take(sampler, [packet]))
                faults.setdefault(health.view_fault, round(watched + packet.time))
        watched += video.seconds
        if video.seconds < 3:
            break
    faults.pop(None, None)
    return faults, video.seconds, watched


def main(paths: list[Path]) -> None:
    videos = [v for p in paths for v in (media_files(p, VIDEO_SUFFIXES) if p.is_dir() else [p])]
    pipeline, faulty, real, looped = Pipeline(threads=1), 0, 0.0, 0.0
    pipeline.detector.thresholds[:] = 2  # Nothing is found, so every camera stays quiet.
    for path in videos:
        faults, seconds, watched = faults_of(path, pipeline)
        faulty, real, looped = faulty + bool(faults), real + seconds, looped + watched
        if faults:
            print(f"{path.name}: {faults}", flush=True)
    hours = f"{real / 3600:.2f} h, or {looped / 3600:.1f} h as looped"
    print(f"Faults in {faulty} of {len(videos)} videos: {hours}")
    print(f"Supervision takes {1000 * TimedHealth.seconds / TimedHealth.looks:.2f} ms a look")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
