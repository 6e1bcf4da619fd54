"""What `learn` does for a camera that has a look-alike. These are composites of real footage.

Usage: learning.py DATA [--split val] [--only NAME ...]. A look-alike is a stretch of a fire-free
clip that alarms if it lasts, or one of the box-free `incidents` pictures that fool the model most,
made to flicker. An incident is a random few seconds of it, played forwards and backwards under its
own light. Forty from the first half are marked false, and later footage comes from the second.
Then the fire clips are replayed with what was learned, and real flames are put over the look-alike.
"""

import argparse
import time
from pathlib import Path
from random import Random

import cv2
import numpy as np
import peer
from small_flames import FLAMES, RATE, flame, footage, record

from emberwatch.datasets.formats import load_split
from emberwatch.detect.detector import Detector
from emberwatch.media.clip_recorder import BEFORE_SECONDS
from emberwatch.media.flames import noise
from emberwatch.media.pictures import read_picture, to_jpeg
from emberwatch.media.scaling import shrink
from emberwatch.pipeline.learning import Marked, places
from emberwatch.pipeline.learning_trial import learn
from emberwatch.pipeline.look_alikes import LookAlikes
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import replay

CLIPS = {
    "icicles": ("calm/no-fire/icicles.*", 0, 12, False),
    "street lamp": ("calm/no-fire/sodium_street_lamp_in_rain.*", 0, 12, False),
    "sun patches": ("clips/no-fire/forest_path_sun_patches.*", 22, 43, True),
}
"""With the seconds that are used, and whether it is turned grey."""
PICTURES = ("picture 1", "picture 2", "picture 3")
MARKED, LATER, SECONDS, STRETCH = 40, 20, 35, 25


def greyed(pixels: np.ndarray) -> np.ndarray:
    return np.dstack([cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)] * 3)


def look_alike(name: str, data: Path, split: str) -> list[np.ndarray]:
    if name in CLIPS:
        pattern, start, end, grey = CLIPS[name]
        frames = footage(next(data.glob(pattern)), end * RATE)[start * RATE :]
        return [greyed(pixels) if grey else pixels for pixels in (shrink(f, 640) for f in frames)]
    detect = Detector(confidence=0.05)
    samples = load_split([data / "incidents"], split, detect.info.classes)
    flames = [(s.path, detect(s.path).of_classes({"fire"})) for s in samples if not s.truth]
    flames.sort(key=lambda pair: -pair[1].scores.max(initial=0))
    path, found = flames[PICTURES.index(name)]
    pixels, (left, top, right, bottom) = read_picture(path), found.boxes[0].astype(int)
    y, x = np.indices(pixels.shape[:2], np.float32)
    inside = np.zeros_like(x)
    inside[max(top, 0) : bottom, max(left, 0) : right] = 1
    inside = cv2.GaussianBlur(inside, (0, 0), 4)
    frames = []
    for number in range(200):
        sway, glow = (inside * noise(x / 300 + k, y / 300 + number / 23) for k in (0, 0.5))
        swayed = cv2.remap(pixels, x + 2 * sway, y + 2 * glow, cv2.INTER_LINEAR)
        frames.append((swayed * (1 + 0.15 * glow[..., None])).clip(0, 255).astype(np.uint8))
    return frames


def scene(frames: list[np.ndarray], random: Random) -> list[np.ndarray]:
    start = random.randrange(max(1, len(frames) - STRETCH))
    grey = np.ptp(frames[0], axis=2).max() == 0
    light = random.uniform(0.8, 1.2) * np.diag(
        [random.uniform(0.96, 1.04) ** (not grey) for _ in "rgb"]
    )
    shift = random.randint(-3, 3), random.randint(-3, 3)
    lit = [np.roll(cv2.transform(p, light), shift, (0, 1)) for p in frames[start : start + STRETCH]]
    loop = lit + lit[-2:0:-1]
    return [loop[number % len(loop)] for number in range(SECONDS * RATE)]


def false_alarms(frames, count: int, folder: Path, pipeline: Pipeline, random: Random):
    """Scenes that alarm, each as the service would have recorded it. Gives up after many."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(3 * count):
        pictures = scene(frames, random)
        clip = record(folder / f"{number}.mp4", pictures.__iter__, 1000)
        for incident in replay(clip, pipeline, first_within=SECONDS).incidents[:1]:
            frame = clip.with_suffix(".jpg")
            frame.write_bytes(to_jpeg(pixels := pictures[int(incident.alarm * RATE)], 92))
            peak = incident.peak.scaled(1 / pixels.shape[1], 1 / pixels.shape[0])
            yield Marked(number, clip, incident.alarm - BEFORE_SECONDS, frame, [peak])
            if not (count := count - 1):
                return


def with_flame(pictures: list[np.ndarray], cuts, natural: int, box):
    """From 2.2 s on, as high as the look-alike, and standing where it does."""
    left, top, right, bottom = np.multiply(box, pictures[0].shape[1::-1] * 2)
    zoom = np.clip(bottom - top, 24, 120) / natural
    for number, (background, whole) in enumerate(zip(pictures, cuts, strict=False)):
        pixels = background.copy()
        if number >= 2.2 * RATE:
            cut = cv2.resize(whole, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            y, x = max(0, int(bottom) - len(cut)), max(0, int(left + right - cut.shape[1]) // 2)
            under = pixels[y : y + len(cut), x : x + cut.shape[1]]
            cut = cut[: len(under), : under.shape[1]]
            under[:] = under * (1 - cut[..., 3:]) + cut[..., :3]
        yield pixels if np.ptp(background[::8, ::8], axis=2).any() else greyed(pixels)


def measure(name: str, frames, data: Path, folder: Path, pipeline: Pipeline) -> None:
    random = Random(0)
    first, second = frames[: len(frames) // 2], frames[len(frames) // 2 :]
    marked = list(false_alarms(first, MARKED, folder / "marked", pipeline, random))
    later = list(false_alarms(second, LATER, folder / "later", pipeline, random))
    start = time.process_time()
    memory, evidence = learn(marked, [], pipeline)
    print(f"{name}: {len(marked)} marked, {time.process_time() - start:.0f} s of CPU", flush=True)
    if evidence.refusal:
        print(f"  refused: {evidence.refusal}")
        return
    known = LookAlikes(memory, pipeline.second_look)

    def alarms(clips, look_alikes: LookAlikes | None) -> str:
        found = (replay(c, pipeline, look_alikes=look_alikes, first_within=SECONDS) for c in clips)
        times = [each.incidents[0].alarm for each in found if each.incidents]
        return f"{len(times)} of {len(clips)}" + (f" at {np.median(times):.1f} s" if times else "")

    print(f"  later false alarms: {alarms([each.clip for each in later], known)}")
    print(f"  fire clips: {alarms(sorted((data / 'clips/fire').iterdir()), known)}")
    box, clips = places(memory.examples)[0].box, []
    for fire in FLAMES:
        pictures = with_flame(scene(second, random), *flame(data, fire), box)
        clips.append(record(folder / f"{fire}.mp4", pictures.__iter__, 1000))
    print(f"  flames over it: {alarms(clips, None)} before, {alarms(clips, known)} after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--only", nargs="+", default=[*CLIPS, *PICTURES])
    options, pipeline = parser.parse_args(), Pipeline(threads=1)
    for name in options.only:
        frames = look_alike(name, options.data, options.split)
        measure(name, frames, options.data, peer.WORK / f"learn-{options.split}-{name}", pipeline)


if __name__ == "__main__":
    main()
