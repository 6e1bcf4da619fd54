"""The service on RTSP cameras: CPU beside the usual and the careful way, memory, time to alarm.

Usage: cameras.py PEOPLE_VIDEO EMPTY_VIDEO FIRE_VIDEO [SCENARIO...]. The videos are encoded as a
camera would send them. MediaMTX and the senders run on the same cores, and their CPU is not
counted. It needs `ffmpeg`. Run `frame_speed.py` first, which makes the peer's models.
"""

import json
import sys
import time
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import peer
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Cluster, Publisher, Watch, mediamtx, rtsp_url, until

RATE, MEASURED_SECONDS, PHASES = 25, 16, 4
CLIP_SECONDS, PAIRS_MEASURED_SECONDS = 30, 45
CALM_FRAMES = 5
"""The fire starts just after a keyframe, which is the worst moment."""


class Scenario(NamedTuple):
    cameras: int
    codec: str = "h264"
    keyframe_seconds: int = 2
    height: int = 1080
    kilobits: int = 4000
    fire: bool = False
    workers: int = 0
    paired: bool = False
    people: bool = True


SUB_STREAM = Scenario(48, height=360, kilobits=500)
SCENARIOS = {
    "1": Scenario(1),
    "48": Scenario(48, fire=True),
    "h265": Scenario(8, codec="hevc"),
    "rare-keyframes": Scenario(8, keyframe_seconds=10),
    "cluster": Scenario(48, fire=True, workers=2),
    "sub-streams": SUB_STREAM,
    "1-pair": Scenario(1, paired=True),
    "128-pairs": Scenario(128, paired=True, fire=True),
    "pairs-rare-keyframes": Scenario(48, keyframe_seconds=10, paired=True),
    "pairs-empty": Scenario(48, paired=True, people=False),
}


def frames(path: Path):
    """Round and round."""
    while True:
        with av.open(str(path)) as container:
            yield from container.decode(video=0)


def encoded(sources: list[Path], scenario: Scenario) -> Path:
    """The last source, after a moment of the first."""
    name = "-".join(map(str, [*(source.stem for source in sources), *scenario[1:5], CLIP_SECONDS]))
    if (path := peer.WORK / f"{name}.mp4").exists():
        return path
    pictures = chain(
        islice(frames(sources[0]), CALM_FRAMES * (len(sources) - 1)), frames(sources[-1])
    )
    settings = f"keyint={RATE * scenario.keyframe_seconds}:scenecut=0:bframes=0:open-gop=0"
    settings += f":bitrate={scenario.kilobits}:vbv-maxrate={scenario.kilobits}"
    settings += f":vbv-bufsize={2 * scenario.kilobits}"
    options = {"preset": "veryfast", "x264-params": settings}
    if scenario.codec == "hevc":
        options = {"preset": "ultrafast", "x265-params": f"{settings}:log-level=none"}
    with av.open(str(partial := path.with_suffix(".partial")), "w", "mp4") as container:
        stream = container.add_stream(scenario.codec, RATE, options)
        stream.width, stream.height = scenario.height * 16 // 9, scenario.height
        for picture in islice(pictures, CLIP_SECONDS * RATE // (3 if sources[1:] else 1)):
            planes = picture.reformat(stream.width, stream.height, "yuv420p").to_ndarray()
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
    return partial.replace(path)


def cpu_ms_a_second(process: psutil.Process, seconds: float = MEASURED_SECONDS) -> float:
    return 10 * process.cpu_percent(seconds)


def streams(sources: list[Path], scenario: Scenario) -> list[Path]:
    """The main stream, and any sub-stream."""
    return [encoded(sources, each) for each in (scenario, SUB_STREAM)[: 1 + scenario.paired]]


def start_cameras(
    stack: ExitStack, folder: Path, clips: list[Path], count: int, *arguments, **site
):
    """Senders whose keyframes come at different moments, and the service. Camera 0 has its own."""
    port, senders = stack.enter_context(mediamtx(folder)), []
    for number in range(min(count, 1 + PHASES)):
        publishers = [Publisher(clip, port, f"{number}-{n}") for n, clip in enumerate(clips)]
        senders.append(list(map(stack.enter_context, publishers)))
        time.sleep(2 / PHASES)
    keys = list(enumerate(("url", "sub_url")[: len(clips)]))
    cameras = [
        {"name": str(n)} | {key: rtsp_url(port, f"{n and 1 + n % PHASES}-{k}") for k, key in keys}
        for n in range(count)
    ]
    watch = stack.enter_context(Watch(folder, *arguments, cameras=cameras, **site))
    watch.wait("online", count)
    # Each pair's main stream is checked once at the start.
    until(
        lambda: (
            all(c["size"][0] > 640 for c in watch.api.get("/api/cameras").json()) or not clips[1:]
        ),
        120,
    )
    until(lambda: watch.api.get("/api/status").text.count('"checking"') <= count / 8)
    time.sleep(3)
    return senders, watch


def ignite(senders: list[list[Publisher]], clips: list[Path]) -> None:
    for publishers in senders:
        for publisher, clip in zip(publishers, clips, strict=True):
            publisher.clip = clip


def first_alarms(watch: Watch) -> list[float]:
    return list({e["camera"]: e["received"] for e in reversed(watch.of("alarm"))}.values())


def lit_at(senders: list[list[Publisher]]) -> float:
    return min(publishers[-1].switched_at for publishers in senders) + CALM_FRAMES / RATE


def measure_cluster(
    scenario: Scenario, calm: list[Path], fire: list[Path], stack: ExitStack, folder: Path
):
    cluster, count = stack.enter_context(Cluster(folder)), scenario.cameras
    scheduler, workers = cluster.scheduler(), [cluster.worker() for _ in range(scenario.workers)]
    senders, watch = start_cameras(stack, folder, calm, count, "--cluster", cluster.address)
    parts = {"service": [watch.process], "scheduler": [scheduler], "workers": workers}
    parts = {name: [psutil.Process(p.pid) for p in each] for name, each in parts.items()}
    for process in chain(*parts.values()):
        process.cpu_percent()
    time.sleep(MEASURED_SECONDS)
    figures = {}
    for name, each in parts.items():
        figures[f"ms/s a camera in the {name}"] = sum(10 * p.cpu_percent() for p in each) / count
        figures[f"MB in the {name}"] = sum(p.memory_info().rss for p in each) / 1e6
    figures["CPU ms/s a camera"] = sum(v for key, v in figures.items() if key.startswith("ms"))
    figures["faults while quiet"] = len(watch.of("fault"))
    ignite(senders[:1], fire)
    alarm = watch.wait("alarm")["received"]
    figures["s to alarm, fire on one"] = alarm - lit_at(senders[:1])
    workers[0].kill()
    killed = time.monotonic()
    time.sleep(30)
    figures["moved"] = len(watch.of("fault", fault="offline"))
    figures["recovered"] = len(watch.of("recovered", fault="offline"))
    figures["overloads"] = len(watch.of("fault", fault="overload"))
    figures["s until the last was seen again"] = watch.of("recovered")[-1]["received"] - killed
    return figures | {"alarms": len(watch.of("alarm"))}


def measure(scenario: Scenario, calm: Path, fire: Path) -> dict[str, float]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        count, clip = scenario.cameras, streams([calm], scenario)
        if scenario.workers:
            return measure_cluster(
                scenario, clip, streams([calm, fire], scenario), stack, Path(folder)
            )
        senders, watch = start_cameras(stack, Path(folder), clip, count)
        process = psutil.Process(watch.process.pid)
        seconds = PAIRS_MEASURED_SECONDS if scenario.paired else MEASURED_SECONDS
        figures = {"CPU ms/s a camera": cpu_ms_a_second(process, seconds) / count}
        figures["MB"] = process.memory_info().rss / 1e6
        figures["faults while quiet"] = len(watch.of("fault"))
        assert not watch.of("alarm")
        for name, burning, alarms in (("one", senders[:1], 1), ("all", senders[1:], count)):
            if scenario.fire:
                ignite(burning, streams([calm, fire], scenario))
                with suppress(AssertionError):
                    until(lambda n=alarms: len(first_alarms(watch)) >= n, 45)
                figures[f"alarmed, fire on {name}"] = len(times := first_alarms(watch))
                figures[f"s to alarm, fire on {name}"] = max(times) - lit_at(burning)
                figures[f"MB, fire on {name}"] = process.memory_info().rss / 1e6
        stopping = time.monotonic()
        watch.process.terminate()
        watch.process.wait()
        return figures | {"s to stop": time.monotonic() - stopping}


def peer_cost(clip: Path, script: str, *arguments: object) -> float:
    with TemporaryDirectory() as folder, mediamtx(Path(folder)) as port, Publisher(clip, port):
        url = rtsp_url(port).replace("#", "%23").replace("@!", "%40!")
        return json.loads(peer.start(script, url, MEASURED_SECONDS, *arguments).communicate()[0])


def peers(video: Path) -> dict[str, float]:
    main_stream, sub_stream = streams([video], SCENARIOS["1-pair"])
    return {
        "the usual way": peer_cost(main_stream, "peer_cameras.py", False),
        "that on one core": peer_cost(main_stream, "peer_cameras.py", True),
        "the careful way": peer_cost(sub_stream, "peer_motion_gate.py"),
    }


def main(people: Path, empty: Path, fire: Path, names: list[str]) -> None:
    videos = {name: people if SCENARIOS[name].people else empty for name in names}
    for name, video in videos.items():
        streams([video], SCENARIOS[name])
        if SCENARIOS[name].fire:
            streams([video, fire], SCENARIOS[name])
    costs = {video: peers(video) for video in dict.fromkeys(videos.values())}
    for video, each in costs.items():
        print(video.stem, "CPU ms/s:", {way: round(ms, 1) for way, ms in each.items()}, flush=True)
    for name, video in videos.items():
        figures = measure(SCENARIOS[name], video, fire)
        for way, cost in costs[video].items():
            figures[f"times less than {way}"] = cost / figures["CPU ms/s a camera"]
        print(f"{name}: " + "; ".join(f"{v:.1f} {key}" for key, v in figures.items()), flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4:] or list(SCENARIOS))
