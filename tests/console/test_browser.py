"""The pages, in Chromium."""

import re
import signal
import time
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright
from rig import PASSWORD, Publisher, Watch, program

from emberwatch.console.accounts import Accounts

pytestmark = pytest.mark.live
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        flags = ["--autoplay-policy=document-user-activation-required", "--disable-gpu"]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page, errors = browser.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        browser.close()
    assert [error for error in errors if not re.search("is wrong|did not answer", error)] == []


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


def test_a_newcomer_sets_up_and_the_page_never_shows_stale_calm(
    page, tmp_path, rtsp, hook, calm_video
):
    Accounts(tmp_path / "emberwatch-data").set_password("ann", "long enough")
    name = "<b>Shed</b> & é/1"
    with Publisher(calm_video, rtsp), Watch(tmp_path) as watch:
        page.goto(watch.url)
        page.get_by_label("Name").fill("ann")
        for password in ("wrong", "long enough"):
            page.get_by_label("Password").fill(password)
            page.keyboard.press("Enter")
            if password == "wrong":
                expect(page.get_by_role("alert")).to_contain_text("password is wrong")

        page.get_by_label("Camera name").fill(name)
        page.get_by_label("Stream URL").fill(f"rtsp://127.0.0.1:{rtsp}/cam")
        page.get_by_label("User").fill("guard")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Add camera")
        expect(page.locator(".tile img")).to_have_js_property("naturalWidth", 512, timeout=60_000)
        expect(page.locator(".tile strong")).to_have_text(name)
        page.get_by_label("Notifier name").fill("phone")
        page.get_by_label("Notifier URL").fill(hook.url)
        press(page, "Add notifier")
        expect(page.get_by_text("No notifier is set up")).to_have_count(0)
        press(page, "Run a drill")
        expect(page.get_by_text("The drill passed")).to_be_visible()
        assert hook.kinds == ["test", "alarm", "clear"]

        page.locator(".tile").press("Enter")
        page.get_by_role("button", name="Draw a zone").press("Enter")
        for key in [
            "Enter",
            *["ArrowLeft"] * 5,
            "Enter",
            *["ArrowUp"] * 5,
            "Enter",
            "Tab",
            "Enter",
        ]:
            page.keyboard.press(key)
        zones = watch.wait("change", by="ann")["settings"]["ignore"]
        assert zones == [[[0.5, 0.5], [0.4, 0.5], [0.4, 0.4]]]
        press(page, "15 min")
        page.get_by_role("link", name="Wall").click()
        expect(page.locator(".tile")).to_contain_text("Snoozed, 15 min left")

        watch.process.send_signal(signal.SIGSTOP)
        try:
            expect(page.get_by_text("Not watching")).to_be_visible()
            expect(page.locator(".tile")).to_contain_text("Unknown")
            expect(page).to_have_title(re.compile("NOT WATCHING"))
        finally:
            watch.process.send_signal(signal.SIGCONT)
        expect(page.locator(".tile")).to_contain_text("Quiet")
