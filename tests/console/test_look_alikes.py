"""Learning, as the console and the command offer it."""

import shutil
import time

import pytest
from look_alikes import film, flame, lights
from playwright.sync_api import expect
from rig import Publisher, rtsp_url, until
from support import json_lines, record, run

PATH = "/api/cameras/yard/look-alikes"


def stored(site, incidents):
    """As false alarms of the camera `yard`, which are over."""
    for each in incidents:
        now = time.time()
        over = {"cleared": now, "ended": now, "start": now - 2, "frame_boxes": each.boxes}
        made = record(site, "yard", verdict="false", sight="no_longer_seen", **over)
        site.files.save(made.token, "frame.jpg", each.frame.read_bytes())
        shutil.copy(each.clip, site.files.clip(made.token, main=False))
        with site.change() as panel:
            panel.changes.save(made)


@pytest.mark.live
def test_a_camera_is_taught_in_the_console_and_still_alarms_at_a_flame(
    serve, page, rtsp, false_incidents, tmp_path
):
    calm, lit, fire = (
        film(tmp_path / f"{number}.mp4", *drawings, seconds=8, seed=60)
        for number, drawings in enumerate([(), (lights,), (lights, flame)])
    )
    with Publisher(calm, rtsp) as publisher:
        service, client = serve(ticking=True, cameras=[{"name": "yard", "url": rtsp_url(rtsp)}])
        page.goto(f"{client.base_url}/#/cameras/yard")
        expect(page.get_by_text("it can learn not to alarm")).to_contain_text("It has 0.")
        stored(service.site, false_incidents)
        page.reload()
        page.get_by_role("button", name="Learn from 12 false alarms").click()
        expect(page.get_by_text("Of 4 false alarms")).to_contain_text("before, and 0 with it")
        expect(page.get_by_text("Drawn at")).to_contain_text("flame alarmed in")
        expect(page.get_by_alt_text("examples of")).not_to_have_js_property("naturalWidth", 0)
        assert client.get(PATH).json()["in_use"] is None
        page.get_by_role("button", name="Use this").click()
        expect(page.get_by_text("In use.")).to_be_visible()

        def alarms():
            return client.get("/api/incidents?verdict=none").json()

        publisher.clip = lit
        until(lambda: publisher.switched_at and time.monotonic() > publisher.switched_at + 8)
        assert service.cameras["yard"].picture.boxes
        assert not alarms()
        publisher.clip = fire
        until(alarms)


def test_what_was_learned_outlasts_a_restart_and_a_new_name_but_not_a_change_of_mind(
    serve, false_incidents, tmp_path
):
    camera = {"name": "yard", "url": "rtsp://127.0.0.1:9/yard"}
    service, client = serve(cameras=[camera])

    def learn(*options):
        result = run("learn", "--data-dir", tmp_path, "--json", *options, cwd=tmp_path)
        return result.returncode, json_lines(result.stdout)[0]["result"]

    assert learn() == (1, "refused")
    refused = client.get(PATH).json()["proposed"]["id"]
    assert client.put(PATH, json={"id": refused}).status_code == 409
    stored(service.site, false_incidents)
    assert learn("--dry-run") == (0, "proposed")
    assert client.put(PATH, json={"id": refused}).status_code == 409
    shown = {"id": client.get(PATH).json()["proposed"]["id"]}
    client.put("/api/incidents/2/verdict", json={"verdict": "real"}).raise_for_status()
    assert "incident 2 is no longer" in client.put(PATH, json=shown).json()["detail"]
    client.put("/api/incidents/2/verdict", json={"verdict": "false"}).raise_for_status()
    assert [client.put(PATH, json=shown).status_code for _ in "12"] == [200, 200]
    assert learn("--undo") == (0, "forgotten")
    assert service.cameras["yard"].resumed().look_alikes is None
    assert learn() == (0, "in use")

    service, client = serve(cameras=[camera | {"name": "court"}])
    assert service.cameras["court"].resumed().look_alikes.examples
    client.put("/api/incidents/2/verdict", json={"verdict": "real"}).raise_for_status()
    assert service.cameras["court"].resumed().look_alikes is None
    events = client.get("/api/events?event=learn&event=forget").json()
    assert [event["event"] for event in events] == ["forget", "learn", "forget", "learn"]
    assert events[0]["cause"] == "incident 2 is no longer marked false"
