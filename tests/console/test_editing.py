"""Cameras, notifiers, relays and zones, changed while the service runs."""

import pytest
from rig import until
from support import free_port, raised

from emberwatch.config.added import with_added
from emberwatch.config.settings import Settings

TRIANGLE = [[0, 0], [0.5, 0], [0, 0.5]]


@pytest.fixture
def url():
    return f"rtsp://127.0.0.1:{free_port()}"


def names(client, path):
    return [row["camera"] for row in client.get(f"/api/{path}").json()]


@pytest.mark.parametrize("filed", [True, False])
def test_a_renamed_camera_keeps_its_history_alarm_snooze_zones_and_contacts(
    serve, hook, url, filed
):
    camera = {"name": "shed", "url": url}
    notifiers = [{"name": "a", "webhook": hook.url, "cameras": ["shed"]}]
    site = {"cameras": [camera] * filed, "notifiers": notifiers}
    service, client = serve(**site)
    if not filed:
        client.post("/api/cameras", json=camera)
    raised(service.site)
    client.post("/api/cameras/shed/zones", json={"points": TRIANGLE, "only": "smoke"})
    client.post("/api/cameras/shed/snooze", json={"minutes": 9})
    client.patch("/api/cameras/shed", json={"name": "barn", "url": f"{url}/new"}).raise_for_status()
    for restarted in (False, True):
        service, client = serve(**site) if restarted else (service, client)
        shown = client.get("/api/cameras/shed").json()
        assert (shown["name"], shown["state"], shown["snoozed_by"]) == ("barn", "alarm", "local")
        assert shown["zones"][0]["only"] == "smoke"
        assert service.cameras["barn"].address.target == f"{url}/new"
        assert names(client, "incidents") == ["barn"]
        assert set(names(client, "events")) - {None} == {"barn"}
        assert service.site.panel.routes.takers("alarm", "barn") == ["a"]


def test_a_camera_that_is_renamed_in_the_file_is_the_same_one(serve, url):
    service, client = serve(cameras=[{"name": "shed", "url": url}])
    raised(service.site)
    client.patch("/api/cameras/shed", json={"ignore": [TRIANGLE]})
    _, client = serve(cameras=[{"name": "barn", "url": url}])
    (camera,) = client.get("/api/cameras").json()
    assert (camera["id"], camera["ignore"], names(client, "incidents")) == (
        "shed",
        [TRIANGLE],
        ["barn"],
    )


@pytest.mark.parametrize("filed", [True, False])
def test_another_camera_of_the_same_name_starts_fresh(serve, url, filed):
    old, new = ({"name": "shed", "url": f"{url}/{path}"} for path in ("old", "new"))
    service, client = serve(cameras=[old] * filed)
    client.post("/api/cameras", json=old)
    raised(service.site)
    client.patch("/api/cameras/shed", json={"ignore": [TRIANGLE], "sensitivity": "low"})
    client.post("/api/cameras/shed/snooze", json={"minutes": 9})
    if filed:
        serve()
        _, client = serve(cameras=[new])
    else:
        client.delete("/api/cameras/shed")
        client.post("/api/cameras", json=new)
    shown = client.get("/api/cameras/shed").json()
    assert (shown["ignore"], shown["silenced"], shown["sensitivity"]) == ([], False, "normal")
    assert names(client, "incidents?camera=shed") == []
    assert names(client, "incidents")[0].startswith("shed (removed")


def test_a_change_holds_until_the_file_changes_that_key(serve, url, tmp_path):
    def settings(**filed):
        cameras = [{"name": "a", "url": url, **filed}]
        return with_added(Settings(data_dir=tmp_path, cameras=cameras)).cameras[0]

    _, client = serve(cameras=[{"name": "a", "url": url, "area": "yard"}])
    client.patch(
        "/api/cameras/a", json={"sensitivity": "low", "night_sensitivity": "high", "area": None}
    )
    changed = settings(sensitivity="high", area="yard")
    assert (changed.sensitivity, changed.night_sensitivity, changed.area) == ("high", "high", None)
    assert settings().sensitivity == "low"


def test_a_saved_password_follows_a_new_path_but_not_a_new_host(serve, url):
    service, client = serve()
    client.post("/api/cameras", json={"name": "a", "url": url.replace("//", "//me:s3cr@")})
    client.patch("/api/cameras/a", json={"url": f"{url}/b", "sub_url": f"{url}/c"})
    assert (
        service.cameras["a"].address.login
        == service.cameras["a"].sub_address.login
        == ("me", "s3cr")
    )
    for key in ("url", "sub_url"):
        assert (
            "password again"
            in client.patch("/api/cameras/a", json={key: "rtsp://localhost:9/"}).text
        )
        assert client.patch("/api/cameras/a", json={key: __file__}).status_code == 422
    assert "s3cr" not in client.get("/api/cameras/a/settings").text + client.get("/api/events").text


def test_an_edit_that_would_leave_a_fire_untold_is_refused(serve, hook, url):
    service, client = serve(cameras=[url], notifiers=[{"name": "a", "webhook": hook.url}])
    for changes in (
        {"after_minutes": 5},
        {"hours": "8am-5pm"},
        {"events": ["fault"]},
        {"areas": ["x"]},
    ):
        assert "nobody" in client.patch("/api/notifiers/a", json=changes).json()["detail"]
    assert service.settings.notifiers[0].takes_every_fire


def test_what_waits_for_a_failing_notifier_goes_to_its_new_address(serve, hook):
    service, client = serve(notifiers=[{"name": "a", "webhook": f"http://127.0.0.1:{free_port()}"}])
    raised(service.site)
    until(lambda: client.get("/api/status").json()["notifiers"][0]["failure"])
    assert client.patch("/api/notifiers/a", json={"name": "b", "url": hook.url}).json()["ok"]
    until(lambda: hook.of("alarm"))
    assert service.site.find(1).told == ["b"]


def test_an_alarm_says_where_to_go_and_what_to_do(serve, hook, url):
    service, client = serve(
        cameras=[{"name": "shed", "url": url}], notifiers=[{"webhook": hook.url}]
    )
    client.patch(
        "/api/cameras/shed", json={"location": "<North> yard", "instructions": "Shut\nthe gas."}
    )
    raised(service.site)
    (sent,) = until(lambda: hook.of("alarm"))
    assert "Go to: <North> yard. What to do: Shut the gas. " in sent["message"]
    assert "&lt;North&gt; yard" in client.get(sent["link"]).text


def test_a_relay_that_is_added_sounds_and_is_left_off_when_removed(serve, hook):
    service, client = serve(ticking=True)
    urls = {f"{state}_url": f"http://{hook.address}/{state}" for state in ("on", "off")}
    client.post("/api/relays", json={"name": "horn", "signal": "siren", **urls}).raise_for_status()
    raised(service.site)
    until(lambda: hook.gets[-1:] == ["/on"])
    client.delete("/api/relays/horn")
    until(lambda: hook.gets[-1] == "/off")


def test_zones_are_changed_one_at_a_time_and_as_they_were_shown(serve, url):
    _, client = serve(cameras=[{"name": "a", "url": url}])
    for name in "xxy":
        zones = client.post("/api/cameras/a/zones", json={"points": TRIANGLE, "name": name}).json()[
            "zones"
        ]
    first, second = (f"/api/cameras/a/zones/{zone['id']}" for zone in zones)
    assert [client.delete(first).status_code for _ in "12"] == [200, 409]
    (zone,) = client.put(second, json={"points": TRIANGLE, "name": "z"}).json()["zones"]
    assert (zone["name"], client.delete(second).status_code) == ("z", 409)
