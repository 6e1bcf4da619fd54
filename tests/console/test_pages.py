"""The pages must never mislead. Incidents are put straight into the panel."""

import csv
import io
import re
from contextlib import contextmanager
from datetime import datetime

import pytest
from axe_playwright_python.sync_playwright import Axe
from onvif_mock import recorder
from PIL import Image
from playwright.sync_api import expect
from rig import PASSWORD, http_server, until
from support import free_port, raised

from emberwatch.config.settings import CameraSettings
from emberwatch.console.accounts import Accounts
from emberwatch.media.pictures import to_jpeg

pytestmark = pytest.mark.live
ZONES = [[[x, 0], [x + 0.1, 0], [x, 0.1]] for x in (0, 0.2, 0.4)]


@pytest.fixture
def site(serve, calm_video, hook):
    camera = CameraSettings(name="shed", url=str(calm_video), ignore=ZONES).looping()
    service, client = serve(
        ticking=True, cameras=[camera], notifiers=[{"name": "phone", "webhook": hook.url}]
    )
    service.url, service.api = str(client.base_url), client
    until(lambda: service.cameras["shed"].looks)
    return service


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@contextmanager
def leaving(page):
    """The old page stays for a moment after the address changes, and its labels would match."""
    old = page.query_selector("main > *")
    yield
    if old:
        page.wait_for_function("old => !old.isConnected", arg=old)


def follow(page, name):
    with leaving(page):
        page.get_by_role("link", name=name).last.click()


def visit(page, site, path=""):
    if not page.url.startswith(site.url):
        page.goto(f"{site.url}/#/{path}")
    elif page.url != f"{site.url}/#/{path}":
        with leaving(page):
            page.goto(f"{site.url}/#/{path}")
    return page


def ended(site, *arguments, **changes):
    made = raised(site.site, *arguments, **changes)
    with site.site.change() as panel:
        panel.no_longer_seen(made)
        panel.acknowledge(made, "ann")
    return made


def test_any_number_of_tabs_show_an_alarm(page, site):
    tabs = [visit(page.context.new_page(), site) for _ in range(8)]
    for tab in tabs:
        expect(tab.locator(".tile")).to_contain_text("Quiet")
    raised(site.site, "yard")
    for tab in tabs:
        expect(tab.get_by_role("alertdialog")).to_contain_text("Fire at yard")
    button(tabs[0], "Acknowledge").click()
    expect(tabs[-1].get_by_role("alertdialog")).to_be_hidden()


def test_a_double_click_does_one_thing_once(page, site):
    first, second = raised(site.site, "yard"), raised(site.site, "gate")
    button(visit(page, site), "Acknowledge").dblclick(delay=200)
    expect(page.get_by_role("alertdialog")).to_contain_text("Fire at gate")
    assert (first.acknowledged_by, second.acknowledged_by) == ("local", None)
    button(page, "Acknowledge").click()

    button(visit(page, site, "cameras/shed"), "Remove Zone 1").dblclick(delay=200)
    expect(button(page, "Remove Zone 3")).to_be_hidden()
    button(visit(page, site, "incidents/1"), "Real fire").dblclick(delay=200)
    button(page, "Real fire").click()
    expect(page.get_by_text("Marked real by local")).to_be_visible()
    assert (len(site.cameras["shed"].settings.ignore), first.verdict) == (2, "real")


def test_two_people_do_not_undo_each_other(page, site):
    ended(site)
    visit(page, site, "incidents/1").get_by_label("Note").fill("A bin")
    page.route(
        "**/api/incidents/1", lambda route: route.abort()
    )  # This page has yet to hear of it.
    site.api.put("/api/incidents/1/verdict", json={"verdict": "false"})
    button(page, "Save note").click()
    incident = until(lambda: (page.title(), one := site.site.find(1))[1].note and one)
    assert (incident.verdict, incident.note, incident.acknowledged_by) == ("false", "A bin", "ann")
    page.unroute("**/api/incidents/1")
    site.api.put("/api/incidents/1/verdict", json={"note": "A skip"})
    expect(page.get_by_label("Note")).to_have_value("A skip")
    expect(page.locator(".heading")).to_contain_text("Acknowledged by ann")


def test_what_changes_elsewhere_shows_live(page, site, hook):
    visit(page, site, "cameras/shed")
    expect(page.get_by_label("By day")).to_have_value("normal")
    site.api.patch("/api/cameras/shed", json={"sensitivity": "high"})
    expect(page.get_by_label("By day")).to_have_value("high")
    site.pool.remove(site.cameras["shed"])
    site.cameras["shed"].removed = True
    for cause, words in (("Connection refused", "Check the port"), ("401", "password is wrong")):
        with site.site.change() as panel:
            panel.lost("shed", cause)
        expect(page.locator(".heading")).to_contain_text(words)

    notifier = visit(page, site, "setup").locator(".item", has_text="phone")
    button(page, "Test phone").click()
    expect(notifier).to_contain_text(re.compile("Working.*last success"))
    hook.status = 500
    button(page, "Test phone").click()
    expect(notifier).to_contain_text(re.compile("Failing.*answered 500.*last success"))
    expect(page.locator("#banners")).to_contain_text("phone is failing")


def test_filters_survive_going_back_and_are_what_is_exported(page, site):
    noon = datetime.fromisoformat("2026-03-01T12:00:00+05:30").timestamp()
    for label, hours in (("fire", 0), ("smoke", 0), ("smoke", 12.1)):
        ended(site, label=label, alarm=noon + 3600 * hours)
    visit(page, site, "incidents").get_by_label("Kind").select_option("smoke")
    page.get_by_label("To").fill("2026-03-01")
    expect(page.locator(".incident")).to_have_count(1)
    with leaving(page):
        page.locator(".incident").click()
    with leaving(page):
        page.go_back()
    expect(page.get_by_label("Kind")).to_have_value("smoke")
    expect(page.locator(".incident")).to_contain_text("12:00:00 GMT+5:30")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    (row,) = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert (row["id"], row["alarm"]) == ("2", "2026-03-01T12:00:00+05:30")

    visit(page, site, "activity").get_by_label("Kind").select_option(label="Answers")
    page.reload()
    expect(page.locator(".entry")).to_have_count(3)


def test_a_first_run_from_onvif_to_editing_and_removing(page, serve, hook):
    service, client = serve(ticking=True)
    page.goto(str(client.base_url))
    with http_server(recorder(free_port(), [("a", "a", 1920), ("b", "b", 1920)])) as host:
        for label, text in {"Camera name": "Yard", "Address": host, "User": "guard"}.items():
            page.get_by_label(label).fill(text)
        for password in ("wrong", PASSWORD):
            page.get_by_label("Password").fill(password)
            button(page, "Add camera").click()
            expect(
                page.get_by_text("refused the login" if password == "wrong" else "Added Yard 2")
            ).to_be_visible()
        follow(page, "Wall")
        expect(page.get_by_role("heading", name="Cameras", exact=True)).to_be_visible()
        expect(page.locator(".tile").first).to_contain_text("Check the port")

    follow(page, "Set-up")
    follow(page, "Edit Yard 1")
    button(page, "Add a period").click()
    for label, text in {
        "Name": "Gate",
        "Area": "north",
        "Hours": "8-5",
        "Regular drill": "Fri 9am",
    }.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Sun").uncheck()
    button(page, "Save").click()
    expect(page.locator(".problem")).to_contain_text("morning or evening")
    page.get_by_label("Hours", exact=True).fill("8am-5pm")
    button(page, "Save").click()
    follow(page, "Edit Yard 2")
    button(page, "Remove").click()
    expect(page.locator(".item")).to_have_count(1)
    (camera,) = service.settings.cameras
    assert (camera.name, camera.area, str(camera.drill)) == ("Gate", "north", "fri 09:00")
    assert (str(camera.schedule[0].hours), len(camera.schedule[0].days)) == ("08:00-17:00", 6)

    for name in ("first", "second"):
        client.post("/api/notifiers", json={"name": name, "url": hook.url})
    follow(page, "Edit second")
    page.get_by_label("Only if nobody").fill("5")
    page.get_by_label("north").check()
    button(page, "Save").click()
    follow(page, "Add a relay")
    for label, text in {"Name": "Horn", "turns it on": hook.url, "turns it off": hook.url}.items():
        page.get_by_label(label).fill(text)
    button(page, "Save").click()
    expect(page.get_by_role("link", name="Edit Horn")).to_be_visible()
    second = service.settings.notifiers[1]
    assert (second.after_minutes, second.areas, second.cameras) == (5, ["north"], None)


def test_users_and_what_a_viewer_sees(page, site, tmp_path):
    for name, role in (("ann", "admin"), ("bob", "viewer")):
        visit(page, site, "setup/users").get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Password", exact=True).fill("long enough")
        page.get_by_label("Role", exact=True).select_option(role)
        button(page, "Add user").click()
        expect(page.get_by_label(f"Role of {name}")).to_have_value(role)
    button(page, "Remove ann").click()
    expect(page.locator("#toast")).to_contain_text("must always be an admin")
    follow(page, "ann (admin)")
    button(page, "Sign out").click()
    page.get_by_label("Name").fill("bob")
    page.get_by_label("Password").fill("long enough")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_be_visible()
    raised(site.site)
    expect(page.get_by_role("alertdialog")).to_contain_text("You are a viewer")
    assert list(Accounts(tmp_path).all()) == ["ann", "bob"]


PAGES = """cameras/shed incidents incidents/1 activity reports setup setup/cameras/shed setup/relays
setup/notifiers/phone setup/users setup/plan account""".split()


@pytest.mark.parametrize(("width", "theme"), [(360, "dark"), (1440, "light")])
def test_every_page_fits_and_passes_axe(page, site, tmp_path, fire_pixels, width, theme):
    def check():
        page.locator("h1").last.wait_for()
        page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
        page.wait_for_timeout(400)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        found = Axe().run(page).response["violations"]
        serious = [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ]
        assert serious == [], page.url

    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(color_scheme=theme)
    site.site.files.save(ended(site).token, "snapshot.jpg", to_jpeg(fire_pixels))
    Image.new("RGBA", (800, 500)).save(tmp_path / "drawing.png")
    visit(page, site, "setup/plan").get_by_label("A PNG").set_input_files(tmp_path / "drawing.png")
    page.get_by_alt_text("The site plan").click()
    expect(page.locator(".pin")).to_contain_text("shed")
    assert Image.open(io.BytesIO(site.api.get("/api/plan").content)).getpixel((9, 9)) == (255,) * 3
    for path in ("", *PAGES):
        visit(page, site, path)
        check()
    for link in page.locator("nav a").all():
        box = link.bounding_box()
        assert box["x"] + box["width"] <= width
        assert width > 360 or box["y"] > 640

    site.api.patch(
        "/api/cameras/shed", json={"location": "North yard", "instructions": "Shut the gas"}
    )
    raised(site.site)
    expect(page.get_by_role("alertdialog")).to_contain_text(re.compile("North yard.*Shut the gas"))
    expect(page.get_by_role("alertdialog").locator(".pin.alarm")).to_be_visible()
    expect(button(page, "Acknowledge")).to_be_enabled()
    check()
    for name in ("report", "commissioning"):
        page.goto(f"{site.url}/api/{name}.html")
        check()
