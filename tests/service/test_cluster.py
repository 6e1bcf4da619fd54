"""A real Dask scheduler and worker processes, on loopback."""

import os
import shutil
import signal
from contextlib import ExitStack

import av
import httpx
import pytest
from distributed import Client
from rig import Cluster, Publisher, Watch, rtsp_url, until
from support import free_port, json_lines, run

pytestmark = pytest.mark.live


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_workers_cameras_move_and_their_fires_stay_single(
    tmp_path, rtsp, hook, calm_video, blaze_video, mishap
):
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(tmp_path))
        cluster.scheduler()
        doomed = cluster.worker()
        late = stack.enter_context(Publisher(calm_video, rtsp, "late"))
        stack.enter_context(Publisher(blaze_video, rtsp, "early"))
        cameras = [{"name": name, "url": rtsp_url(rtsp, name)} for name in ("early", "late")]
        site = {"cameras": cameras, "notifiers": [{"name": "hook", "webhook": hook.url}]}
        watch = stack.enter_context(Watch(tmp_path, "--cluster", cluster.address, **site))
        watch.wait("online", 2)
        watch.wait("alarm", camera="early")
        cluster.worker()
        until(lambda: watch.api.get("/healthz").json()["status"] == "ok")

        # A clip ends with its worker, and this one's fire was there from the first frame.
        enough = watch.api.get("/api/cameras/early").json()["looks"] + 15
        until(lambda: watch.api.get("/api/cameras/early").json()["looks"] > enough)

        before = len(watch.events)
        doomed.send_signal(mishap)
        until(lambda: sum(event["event"] == "recovered" for event in watch.events[before:]) == 2)
        for name in ("early", "late"):
            first = next(event for event in watch.events[before:] if event["camera"] == name)
            assert first["event"] == "fault"
            assert first["cause"] == "the worker that watched it was lost"
        doomed.send_signal(signal.SIGCONT)  # If it wakes, it must not watch them as well.
        late.clip = blaze_video
        incident = watch.wait("alarm", camera="late")["incident"]

        looks = lambda: sum(c["looks"] for c in watch.api.get("/api/cameras").json())  # noqa: E731
        enough = looks() + 40
        until(lambda: looks() > enough)
        assert [alarm["camera"] for alarm in watch.of("alarm")] == ["early", "late"]
        assert [alarm["camera"] for alarm in hook.of("alarm")] == ["early", "late"]
        assert not watch.of("clear")
        assert watch.api.get(f"/api/incidents/{incident}/snapshot").content[:2] == b"\xff\xd8"
        for clip in (clips := list(tmp_path.rglob("*clip.mkv"))):
            with av.open(str(clip)) as container:
                assert sum(1 for _ in container.decode(video=0)) > 15
        assert len(clips) == 2

        pages = ["info/main/workers.html", "info/main/logs.html"]
        with Client(cluster.address) as client:
            keys = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
            client.dump_cluster_state(str(tmp_path / "state"), exclude=(), format="yaml")
        assert keys
        assert "s3cr" not in (tmp_path / "state.yaml").read_text()
        for page in pages + [f"info/task/{key}.html" for key in keys]:
            answer = httpx.get(f"http://{cluster.dashboard}/{page}", trust_env=False)
            assert "s3cr" not in answer.raise_for_status().text
    assert "s3cr" not in cluster.log.read_text()


def test_cameras_are_spread_and_outlast_the_scheduler(tmp_path, rtsp, hook, calm_video):
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(tmp_path))
        scheduler, workers = cluster.scheduler(), [cluster.worker(), cluster.worker()]
        stack.enter_context(Publisher(calm_video, rtsp))
        cameras = [{"name": f"c{number}", "url": rtsp_url(rtsp)} for number in range(4)]
        site = {"cameras": cameras, "notifiers": [{"webhook": hook.url}]}
        watch = stack.enter_context(Watch(tmp_path, "--cluster", cluster.address, **site))
        watch.wait("online", 4)
        with Client(cluster.address) as client:
            count = lambda dask_worker: [len(a._links) for a in dask_worker.state.actors.values()]  # noqa: E731
            assert list(client.run(count).values()) == [[2], [2]]
        assert watch.api.post("/api/cameras/c0/drill").json()["passed"]
        assert watch.api.get("/api/cameras/c1/picture?live=true").content[:2] == b"\xff\xd8"

        for process in (scheduler, *workers):
            process.kill()
        watch.wait("fault", camera=None, fault="cluster")
        until(lambda: {c["state"] for c in watch.api.get("/api/cameras").json()} == {"fault"})
        cluster.scheduler()
        cluster.worker()
        until(lambda: watch.api.get("/healthz").json()["status"] == "ok")


def test_archives_give_the_same_results_over_tls(tmp_path, fire_picture, fire_video):
    assert run("cluster", "tls", tmp_path / "dask").returncode == 0
    key = tmp_path / "dask/emberwatch-cluster.pem"
    assert key.stat().st_mode & 0o077 == 0
    (other := tmp_path / "other machine").mkdir()
    shutil.copy(key, other)
    assert (
        run("cluster", "tls", other).returncode
        == run("cluster", "tls", tmp_path / "stranger").returncode
        == 0
    )
    env, stranger = (os.environ | {"DASK_CONFIG": str(f)} for f in (other, tmp_path / "stranger"))
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "broken.mp4").write_text("not a video")
    inputs = {
        "detect": [fire_picture.name, "empty.jpg", fire_video, "--backend", "onnxruntime"],
        "replay": ["broken.mp4", fire_video],
    }
    with Cluster(tmp_path, "tls", os.environ | {"DASK_CONFIG": str(key.parent)}) as cluster:
        cluster.scheduler()
        cluster.worker()
        for command, files in inputs.items():
            here = run(command, *files, "--json", cwd=tmp_path)
            there = run(
                command, *files, "--json", "--cluster", cluster.address, cwd=tmp_path, env=env
            )
            assert json_lines(here.stdout)
            assert (there.returncode, there.stdout, there.stderr) == (1, here.stdout, here.stderr)
        refused = run("detect", fire_picture, "--cluster", cluster.address, env=stranger)
        assert (refused.returncode, refused.stdout) == (1, "")


@pytest.mark.parametrize("scheme", ["tcp", "tls", "carrier-pigeon"])
def test_a_scheduler_that_cannot_be_reached_is_named(fire_picture, scheme):
    address = f"{scheme}://127.0.0.1:{free_port()}"
    result = run("detect", fire_picture, "--cluster", address)
    assert result.returncode == 1
    assert result.stderr.startswith(f"emberwatch: {address}: ")
    assert result.stderr.count("\n") == 1
