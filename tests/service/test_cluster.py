"""A real Dask scheduler and worker processes, on loopback."""

import os
import signal
from contextlib import ExitStack

import av
import httpx
import pytest
import trustme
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
        assert len(keys) == 2
        assert "s3cr" not in (tmp_path / "state.yaml").read_text()
        for page in pages + [f"info/task/{key}.html" for key in keys]:
            answer = httpx.get(f"http://{cluster.dashboard}/{page}", trust_env=False)
            assert "s3cr" not in answer.raise_for_status().text
    assert "s3cr" not in cluster.log.read_text()


def test_cameras_are_spread_and_outlast_the_scheduler(tmp_path, rtsp, calm_video):
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(tmp_path))
        scheduler, workers = cluster.scheduler(), [cluster.worker(), cluster.worker()]
        stack.enter_context(Publisher(calm_video, rtsp))
        cameras = [{"name": f"c{number}", "url": rtsp_url(rtsp)} for number in range(4)]
        watch = stack.enter_context(Watch(tmp_path, "--cluster", cluster.address, cameras=cameras))
        watch.wait("online", 4)
        with Client(cluster.address) as client:
            assert min(map(len, client.processing().values())) >= 1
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
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "k")
    tls = {
        "CA_FILE": "ca.pem",
        **{f"{who}__CERT": "k" for who in ("SCHEDULER", "WORKER", "CLIENT")},
    }
    env = os.environ | {
        f"DASK_DISTRIBUTED__COMM__TLS__{k}": str(tmp_path / v) for k, v in tls.items()
    }
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "broken.mp4").write_text("not a video")
    inputs = {
        "detect": [fire_picture.name, "empty.jpg", fire_video, "--backend", "onnxruntime"],
        "replay": ["broken.mp4", fire_video],
    }
    with Cluster(tmp_path, "tls", env) as cluster:
        cluster.scheduler()
        cluster.worker()
        for command, files in inputs.items():
            here = run(command, *files, "--json", cwd=tmp_path)
            there = run(
                command, *files, "--json", "--cluster", cluster.address, cwd=tmp_path, env=env
            )
            assert json_lines(here.stdout)
            assert (there.returncode, there.stdout, there.stderr) == (1, here.stdout, here.stderr)


@pytest.mark.parametrize("scheme", ["tcp", "tls", "carrier-pigeon"])
def test_a_scheduler_that_cannot_be_reached_is_named(fire_picture, scheme):
    address = f"{scheme}://127.0.0.1:{free_port()}"
    result = run("detect", fire_picture, "--cluster", address)
    assert result.returncode == 1
    assert result.stderr.startswith(f"emberwatch: {address}: ")
    assert result.stderr.count("\n") == 1
