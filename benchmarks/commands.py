"""Wall time, CPU time and peak memory of whole commands, on small and large generated inputs."""

import os
import shutil
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory


def make_inputs(folder: Path) -> None:
    import numpy as np
    from PIL import Image

    from emberwatch.media.scenes import burning, garden
    from emberwatch.media.video_writer import write_video

    fire = Image.fromarray(burning(garden(), 4, 1))
    fire.resize((1920, 1080)).save(folder / "1080p.jpg", quality=90)
    fire.resize((6000, 4000)).save(folder / "24mp.jpg", quality=90)
    (folder / "pictures").mkdir()
    for number in range(1000):
        shutil.copy(folder / "1080p.jpg", folder / "pictures" / f"{number}.jpg")
    calm = np.asarray(Image.fromarray(garden()).resize((1920, 1080)))
    with write_video(folder / "calm.mp4", Fraction(25)) as video:
        for number in range(60 * 25):
            video.write(np.roll(calm, number, axis=1), number / 25)


def measure(title: str, *arguments: object, repeats: int = 3) -> None:
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-m", "emberwatch", *map(str, arguments), "--json"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"{title} failed")
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    wall, cpu, kibibytes = sorted(runs)[repeats // 2]
    print(f"{title:44}{wall:7.2f} s {cpu:7.2f} s CPU {kibibytes * 1024 / 1e6:6.0f} MB", flush=True)


def main() -> None:
    with TemporaryDirectory() as name:
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, name], check=True)
        folder = Path(name)
        measure("detect, one 1080p JPEG", "detect", folder / "1080p.jpg", repeats=7)
        measure("detect, one 24-megapixel JPEG", "detect", folder / "24mp.jpg")
        measure("detect, 1,000 1080p JPEGs", "detect", folder / "pictures", repeats=1)
        measure("detect, a minute of 1080p at 25 fps", "detect", folder / "calm.mp4", repeats=1)
        measure("replay, that minute", "replay", folder / "calm.mp4")
        measure("replay, that minute 60 times", "replay", *[folder / "calm.mp4"] * 60, repeats=1)


if __name__ == "__main__":
    make_inputs(Path(sys.argv[1])) if sys.argv[1:] else main()
