"""The pages, in Chromium."""

import re
import signal
import time
import zipfile

import httpx
import pytest
from playwright.sync_api import expect
from rig import PASSWORD, Publisher, Watch, ntfy
from support import json_lines

from emberwatch.console.accounts import Accounts

pytestmark = pytest.mark.live


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_the_demos_alarm_to_a_dataset(page, tmp_path):
    with Watch(tmp_path, command="demo") as demo:
        page.goto(demo.url)
        expect(page.get_by_text("No notifier is set up")).to_be_visible()
        expect(page.get_by_role("alertdialog")).to_contain_text("at woodpile")
        expect(page).to_have_title(re.compile("^ALARM"))
        expect(page.locator("body")).to_have_attribute("data-sound", "alarm")
        expect(page.locator(".tile").first).to_contain_text("Alarm")
        expect(page.get_by_role("alertdialog")).to_contain_text("Fire at woodpile")

        press(page, "Look closer")
        page.locator("video").evaluate("video => video.play()")
        expect(page.locator("video")).not_to_have_js_property("currentTime", 0)
        expect(page.locator(".plot circle").first).to_be_visible()
        demo.wait("clear")
        expect(page.locator(".heading")).to_contain_text("No longer seen")
        expect(page).to_have_title(re.compile("^ALARM"))
        # The demo's fire comes round again, and must not take over the page meanwhile.
        demo.api.post("/api/cameras/woodpile/snooze", json={"minutes": 5})
        press(page, "Acknowledge")
        expect(page.locator(".heading")).to_contain_text("Acknowledged by local")
        page.get_by_label("Note").fill("<img src=x>")
        press(page, "False alarm")
        expect(page.get_by_text("Marked false by local")).to_be_visible()

        page.goto(f"{demo.url}/#/cameras/woodpile")
        expect(page.get_by_alt_text("The live picture")).to_be_visible()
        press(page, "Draw a zone")
        area = page.locator(".overlay").bounding_box()
        for x, y in ((0.3, 0.005), (0.995, 0.005), (0.995, 0.99), (0.3, 0.99)):
            page.locator(".overlay").click(
                position={"x": x * area["width"], "y": y * area["height"]}
            )
        press(page, "Save zone")
        expect(page.locator(".overlay")).to_contain_text("Zone 1")
        press(page, "End snooze")
        demo.wait("wake")
        alarms = len(demo.of("alarm"))
        time.sleep(36)
        assert len(demo.of("alarm")) == alarms

        page.get_by_role("link", name="Incidents").click()
        expect(page.locator(".incident").last).to_contain_text("<img src=x>")
        with page.expect_download() as download:
            press(page, "Export dataset")
        archive = zipfile.ZipFile(download.value.path())
        assert archive.read("train/labels/incident-1_0.txt") == b""
        assert {event["camera"] for event in demo.of("alarm") + demo.of("fault")} == {"woodpile"}


def test_a_newcomer_sets_up_and_the_page_never_shows_stale_calm(page, tmp_path, rtsp, calm_video):
    Accounts(tmp_path / "emberwatch-data").set_password("ann", "long enough")
    name = "<b>Shed</b> & é/1"
    with Publisher(calm_video, rtsp), ntfy(tmp_path) as phone, Watch(tmp_path) as watch:
        page.goto(watch.url)
        page.get_by_label("Name").fill("ann")
        for password in ("wrong", "long enough"):
            page.get_by_label("Password").fill(password)
            page.keyboard.press("Enter")
            if password == "wrong":
                expect(page.get_by_role("alert")).to_contain_text("password is wrong")

        page.get_by_label("Camera name").fill(name)
        page.get_by_label("Address or stream URL").fill(f"rtsp://127.0.0.1:{rtsp}/cam")
        page.get_by_label("User", exact=True).fill("guard")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Add camera")
        expect(page.locator(".tile img")).to_have_js_property("naturalWidth", 512, timeout=60_000)
        expect(page.locator(".tile strong")).to_have_text(name)
        topic = page.get_by_label("Topic").input_value()
        page.get_by_label("ntfy server").fill(server := f"http://127.0.0.1:{phone}")
        press(page, "Add phone")
        expect(page.locator(".item", has_text="My phone")).to_contain_text("Working")
        expect(page.get_by_text("No notifier is set up")).to_have_count(0)
        press(page, "Run a drill")
        expect(page.get_by_text("The drill passed")).to_be_visible()
        test, alarm, _ = json_lines(httpx.get(f"{server}/{topic}/json?poll=1").text)
        assert (test["title"], alarm["title"][:5]) == ("Emberwatch: test", "DRILL")

        page.locator(".tile").press("Enter")
        page.get_by_role("button", name="Draw a zone").press("Enter")
        for key in [
            "Enter",
            *["ArrowLeft"] * 5,
            "Enter",
            *["ArrowUp"] * 5,
            "Enter",
            "Tab",
            *"Bin",
            "Enter",
        ]:
            page.keyboard.press(key)
        zones = watch.wait("change", by="ann")["settings"]["ignore"]
        assert zones == [{"points": [[0.5, 0.5], [0.4, 0.5], [0.4, 0.4]], "name": "Bin"}]
        press(page, "15 min")
        page.get_by_role("link", name="Wall").click()
        expect(page.locator(".tile")).to_contain_text(re.compile(r"Not protected.*by ann until \d"))
        watch.api.post("/api/login", json={"name": "ann", "password": "long enough"})
        (camera,) = watch.api.get("/api/cameras").json()
        watch.api.post(f"/api/cameras/{camera['id']}/snooze", json={"minutes": 0})

        watch.process.send_signal(signal.SIGSTOP)
        try:
            expect(page.get_by_text("Not watching")).to_be_visible()
            expect(page.locator(".tile")).to_contain_text("Unknown")
            expect(page).to_have_title(re.compile("NOT WATCHING"))
        finally:
            watch.process.send_signal(signal.SIGCONT)
        expect(page.locator(".tile")).to_contain_text("Quiet")
