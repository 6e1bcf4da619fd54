"""How small a flame alarms: real flame footage, shrunk and composited into real 1080p scenes.

Usage: small_flames.py DATA [--model FILE] [--seed N] [--heights 8 16 ...]
[--sub-stream | --paired].
DATA has `clips/` and `camera-files/`. Each placement is encoded as a camera would send it, and
replayed. With --sub-stream the frame is 640 x 360, and heights are in its pixels.
With --paired, each 1080p composite has a 640 x 360 copy, and is replayed alone and as a pair.
"""

import argparse
from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median

import cv2
import numpy as np
import peer

from emberwatch.address import Address
from emberwatch.atomic import replacing
from emberwatch.errors import InputError
from emberwatch.media.pictures import read_picture
from emberwatch.media.scaling import resize
from emberwatch.media.video import Video
from emberwatch.media.video_writer import write_video
from emberwatch.pipeline.pipeline import Pipeline
from emberwatch.pipeline.replay import RecordedMain, replay

WIDTH, HEIGHT, RATE = 1920, 1080, 10
IGNITION, LIMIT = 2.2, 10
"""In seconds. The flame appears just after a keyframe, which is the worst moment."""
FLAMES = (
    "bedroom_fire_grown dark_floor_small_paper_fire house_door_fire_dusk house_fire_night "
    "jar_flame_dark_room model_house_fire_night roadside_car_fire roadside_truck_fire "
    "street_suv_fire yard_drums_fire"
).split()
SCENES = (
    "camera-files/av1_10bit.mp4",
    "camera-files/exif_orientation_1.jpg",
    "camera-files/h265_10bit_rotated.mp4",
    "wall",
    "wall",
    "clips/no-fire/garden_kiosk_cctv.mp4",
    "clips/no-fire/mall_atrium_crowd.mp4",
    "clips/no-fire/campus_pedestrians_vtest.mp4",
    "clips/no-fire/night_headlights_1.mp4",
    "clips/no-fire/motorway_traffic.mp4",
)
"""Three at their own resolution, a wall of all the calm clips, and five that are enlarged."""
HEIGHTS = [8, 12, 16, 24, 32, 48, 64, 128, 256]
FRAMES = round((IGNITION + LIMIT) * RATE) + 1


def footage(path: Path, count: int = FRAMES) -> list[np.ndarray]:
    """`count` frames at `RATE`. Short footage plays forwards and backwards."""
    if path.suffix == ".jpg":
        return [read_picture(path)] * count
    frames = []
    with Video(Address.file(path)) as video, suppress(InputError):
        due = (frame for frame in video.frames() if frame.time >= len(frames) / RATE - 1e-3)
        for frame in islice(due, count):
            frames.append(frame.pixels())
    loop = frames + frames[-2:0:-1]
    return [loop[number % len(loop)] for number in range(count)]


@cache
def scene(data: Path, name: str, count: int = FRAMES) -> list[np.ndarray]:
    if name != "wall":
        return footage(data / name, count)
    wall = np.zeros((count, HEIGHT, WIDTH, 3), np.uint8)
    for number, path in enumerate(sorted((data / "clips/no-fire").iterdir())[:30]):
        top, left = number // 6 * 216, number % 6 * 320
        for frame, pixels in zip(wall, footage(path, count), strict=True):
            tile = cv2.resize(pixels, (320, 216), interpolation=cv2.INTER_AREA)
            frame[top : top + 216, left : left + 320] = tile
    return list(wall)


@cache
def flame(data: Path, name: str) -> tuple[list[np.ndarray], int]:
    """Premultiplied RGBA frames, keyed on colour and brightness, and the flame's median height."""
    frames = footage(data / f"clips/fire/{name}.mp4")
    masks = []
    for pixels in frames:
        red, _, blue = np.moveaxis(pixels.astype(np.float32), -1, 0)
        # In the dark, what is burnt out to white is flame too.
        mask = ((red > 190) & ((red - blue > 60) | (red.mean() < 60))).astype(np.uint8)
        masks.append(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((9, 9))))
    # Where a clip has several flames, keep to the one at the place that is most often alight.
    seat = cv2.minMaxLoc(cv2.GaussianBlur(np.mean(masks, axis=0), (0, 0), 10))[3]
    hot, tops = [], []
    for mask in masks:
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        nearest = sorted(outlines, key=lambda each: cv2.pointPolygonTest(each, seat, True))[-1:]
        # Filling the outline keeps a white core.
        hot.append(cv2.drawContours(np.zeros(mask.shape, np.float32), nearest, -1, 1, -1))
        tops += [cv2.boundingRect(outline)[3] for outline in nearest]
    x, y, width, height = cv2.boundingRect((np.mean(hot, axis=0) > 0.03).astype(np.uint8))
    cuts = []
    for pixels, mask in zip(frames, hot, strict=True):
        alpha = cv2.GaussianBlur(mask, (0, 0), 1.5)[..., None]
        cuts.append(np.dstack([pixels * alpha, alpha])[y : y + height, x : x + width])
    return cuts, median(tops)


def record(path: Path, frames, kilobits: int = 2500) -> Path:
    if not path.exists():
        options = {"preset": "superfast", "x264-params": f"scenecut=0:bframes=0:bitrate={kilobits}"}
        with replacing(path) as staged, write_video(staged, Fraction(RATE), options) as video:
            for number, pixels in enumerate(frames()):
                video.write(pixels, number / RATE)
    return path


def composite(data: Path, fire: str, place: str, height: int, x: int, y: int, smaller: int):
    cuts, natural = flame(data, fire)
    zoom = height / natural
    for number, background in enumerate(scene(data, place)):
        pixels = resize(background, WIDTH // smaller, HEIGHT // smaller).copy()
        if number >= IGNITION * RATE:
            cut = cv2.resize(cuts[number], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            under = pixels[y : y + len(cut), x : x + cut.shape[1]]
            cut = cut[: len(under), : under.shape[1]]
            under[:] = under * (1 - cut[..., 3:]) + cut[..., :3]
        yield pixels


def hits_and_others(incidents, x: int, y: int, height: int) -> tuple[list[float], int]:
    hits = [
        incident.alarm - IGNITION
        for incident in incidents
        if IGNITION <= incident.alarm <= IGNITION + LIMIT
        and np.abs(np.subtract(incident.peak.box[:2], (x, y))).max() < 20 + 3 * height
    ]
    return hits, len(incidents) - len(hits)


def replay_as_pair(path: Path, pipeline: Pipeline):
    """The two streams' keyframes coincide, so the main stream's is always the longest wait away."""
    copy = path.with_name(f"sub-{path.name}")
    record(copy, lambda: (resize(pixels, 640, 360) for pixels in footage(path)), 2500 // 8)
    with Video(Address.file(path)) as main:
        return replay(copy, pipeline, main=RecordedMain(main)).incidents


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seed", type=int, default=3, help="The rules were tuned on 0 to 2.")
    parser.add_argument("--heights", type=int, nargs="*", default=HEIGHTS)
    parser.add_argument("--sub-stream", action="store_true")
    parser.add_argument("--paired", action="store_true")
    options = parser.parse_args()
    data, pipeline, random = options.data, Pipeline(options.model, threads=1), Random(options.seed)
    placements = [
        (fire, place, random.randrange(50, WIDTH - 250), random.randrange(200, HEIGHT - 150))
        for fire, place in zip(random.sample(FLAMES, len(FLAMES)), SCENES, strict=True)
    ]
    smaller = 3 if options.sub_stream else 1
    peer.WORK.mkdir(parents=True, exist_ok=True)
    for height in options.heights:
        results = defaultdict(dict)
        for fire, place, x, y in placements:
            x, y = x // smaller, min(y // smaller, HEIGHT // smaller - height)
            path = peer.WORK / f"small-{fire}-{Path(place).stem}-{height}-{x}-{y}-{smaller}.mp4"
            frames = partial(composite, data, fire, place, height, x, y, smaller)
            record(path, frames, 2500 // smaller**2)
            score = partial(hits_and_others, x=x, y=y, height=height)
            results["alone"][path.stem] = score(replay(path, pipeline).incidents)
            if options.paired:
                results["paired"][path.stem] = score(replay_as_pair(path, pipeline))
        for way, scores in results.items():
            delays = [hits[0] for hits, _ in scores.values() if hits]
            elsewhere = sum(others for _, others in scores.values())
            missed = [name for name, (hits, _) in scores.items() if not hits]
            typical = f"{median(delays):.1f} s" if delays else "-"
            line = f"{len(delays)} of 10, median {typical}, {elsewhere} elsewhere or late"
            print(f"{height} px, {way}: {line}", *missed, flush=True)
    wall = record(peer.WORK / "small-wall.mp4", lambda: scene(data, "wall", 30 * RATE))
    print("False alarms in 30 s of the wall alone:", len(replay(wall, pipeline).incidents))


if __name__ == "__main__":
    main()
