"""The service on 1080p RTSP cameras: CPU beside the usual way, memory, and time to alarm.

Usage: cameras.py CALM_VIDEO FIRE_VIDEO [SCENARIO...]. Both videos are encoded as a camera would
send them. MediaMTX and the senders run on the same cores, and their CPU is not counted.
Run `frame_speed.py` first, which makes the peer's model.
"""

import json
import sys
import time
from contextlib import ExitStack
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import peer
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Cluster, Publisher, Watch, mediamtx, rtsp_url

RATE, MEASURED_SECONDS, PHASES = 25, 12, 4
CALM_FRAMES = 5
"""The fire starts just after a keyframe, which is the worst moment."""


class Scenario(NamedTuple):
    cameras: int
    codec: str = "h264"
    keyframe_seconds: int = 2
    height: int = 1080
    kilobits: int = 4000
    fire: bool = True
    workers: int = 0


SCENARIOS = {
    "1": Scenario(1, fire=False),
    "8": Scenario(8, fire=False),
    "48": Scenario(48),
    "64": Scenario(64),
    "h265": Scenario(8, codec="hevc", fire=False),
    "rare-keyframes": Scenario(8, keyframe_seconds=10, fire=False),
    "cluster": Scenario(48, workers=2),
    "sub-streams": Scenario(48, height=360, kilobits=500),
}


def frames(path: Path):
    with av.open(str(path)) as container:
        yield from islice(container.decode(video=0), 10 * RATE)


def encoded(sources: list[Path], scenario: Scenario) -> Path:
    """Ten seconds of the last source, after a moment of the first."""
    name = "-".join(map(str, [*(source.stem for source in sources), *scenario[1:5]]))
    if (path := peer.WORK / f"{name}.mp4").exists():
        return path
    pictures = chain(
        islice(frames(sources[0]), CALM_FRAMES * (len(sources) - 1)), cycle(frames(sources[-1]))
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
        for picture in islice(pictures, 10 * RATE):
            planes = picture.reformat(stream.width, stream.height, "yuv420p").to_ndarray()
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
    return partial.replace(path)


def cpu_ms_a_second(process: psutil.Process, seconds: float = MEASURED_SECONDS) -> float:
    return 10 * process.cpu_percent(seconds)


def start_cameras(stack: ExitStack, folder: Path, clip: Path, count: int, *arguments, **site):
    """Senders whose keyframes come at different moments, and the service. Camera 0 has its own."""
    port, senders = stack.enter_context(mediamtx(folder)), []
    for number in range(min(count, 1 + PHASES)):
        senders.append(stack.enter_context(Publisher(clip, port, str(number))))
        time.sleep(2 / PHASES)
    cameras = [{"name": str(n), "url": rtsp_url(port, n and 1 + n % PHASES)} for n in range(count)]
    watch = stack.enter_context(Watch(folder, *arguments, cameras=cameras, **site))
    watch.wait("online", count)
    while watch.api.get("/api/status").text.count('"checking"') > count / 8:
        time.sleep(0.5)
    time.sleep(3)
    return senders, watch


def measure_cluster(scenario: Scenario, calm: Path, fire: Path, stack: ExitStack, folder: Path):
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
    senders[0].clip = fire
    alarm = watch.wait("alarm")["received"]
    figures["s to alarm, fire on one"] = alarm - senders[0].switched_at - CALM_FRAMES / RATE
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
        count, clip = scenario.cameras, encoded([calm], scenario)
        if scenario.workers:
            return measure_cluster(
                scenario, clip, encoded([calm, fire], scenario), stack, Path(folder)
            )
        senders, watch = start_cameras(stack, Path(folder), clip, count)
        process = psutil.Process(watch.process.pid)
        figures = {"CPU ms/s a camera": cpu_ms_a_second(process) / count}
        figures["MB"] = process.memory_info().rss / 1e6
        figures["faults while quiet"] = len(watch.of("fault"))
        assert not watch.of("alarm")
        for name, burning, alarms in (("one", senders[:1], 1), ("all", senders[1:], count)):
            if scenario.fire:
                for sender in burning:
                    sender.clip = encoded([calm, fire], scenario)
                last = max(watch.wait("alarm", camera=str(n))["received"] for n in range(alarms))
                lit = min(sender.switched_at for sender in burning) + CALM_FRAMES / RATE
                figures[f"s to alarm, fire on {name}"] = last - lit
                figures[f"MB, fire on {name}"] = process.memory_info().rss / 1e6
        stopping = time.monotonic()
        watch.process.terminate()
        watch.process.wait()
        return figures | {"s to stop": time.monotonic() - stopping}


def usual_way(clip: Path, one_core: bool) -> float:
    with (
        TemporaryDirectory() as folder,
        mediamtx(Path(folder)) as port,
        Publisher(clip, port),
    ):
        url = rtsp_url(port).replace("#", "%23").replace("@!", "%40!")
        return json.loads(
            peer.start("peer_cameras.py", url, MEASURED_SECONDS, one_core).communicate()[0]
        )


def main(calm: Path, fire: Path, names: list[str]) -> None:
    for scenario in map(SCENARIOS.get, names):
        encoded([calm], scenario)
        if scenario.fire:
            encoded([calm, fire], scenario)
    usual, pinned = (usual_way(encoded([calm], SCENARIOS["1"]), one) for one in (False, True))
    print(
        f"The usual way: {usual:.0f} CPU ms/s a camera, or {pinned:.0f} held to one core",
        flush=True,
    )
    for name in names:
        figures = measure(SCENARIOS[name], calm, fire)
        figures["times less"] = usual / figures["CPU ms/s a camera"]
        figures["times less than on one core"] = pinned / figures["CPU ms/s a camera"]
        print(f"{name}: " + "; ".join(f"{v:.1f} {key}" for key, v in figures.items()), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or list(SCENARIOS))
