from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.address import Address
from emberwatch.config.settings import Settings
from emberwatch.errors import InputError


@given(st.text("abXY19@#/?:&=+ é!", min_size=1))
def test_any_password_reaches_the_right_host_and_is_never_shown(password):
    address = Address.parse(f"rtsp://admin:Q{password}@cam.local:554/live?token=Q")
    url = urlsplit(address.target)
    assert (url.hostname, url.port, url.path, url.query) == ("cam.local", 554, "/live", "token=Q")
    assert unquote(url.password) == f"Q{password}"
    assert (address.shown, address.name) == ("rtsp://cam.local:554", "cam.local")
    assert "Q" not in repr(address)


def test_an_encoded_password_is_not_encoded_twice():
    assert Address.parse("rtsp://a:p%40ss@cam/x").target == "rtsp://a:p%40ss@cam/x"


@pytest.mark.parametrize(
    "url",
    ["http://cam:80/live?user=me@example.org&key=Q", "rtsp://a:Q@cam/live?user=me@example.org"],
)
def test_an_at_sign_in_the_query_does_not_change_the_host(url):
    assert (Address.parse(url).target, Address.parse(url).name) == (url, "cam")


@pytest.mark.parametrize("text", ["admin:Q@cam/live", "rtsp:/admin:Q@cam/live"])
def test_a_mistyped_url_does_not_show_its_password(text):
    with pytest.raises(InputError, match=r"^\.\.\.@cam: a URL starts like rtsp://$"):
        Address.parse(text)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:Q10.0.0.5/live", "rtsp://admin"),
        ("rtsp://a:Q@[::1]:554/x", "rtsp://[::1]:554"),
        ("rtsp://[::1]/x", "rtsp://[::1]"),
    ],
)
def test_only_a_host_and_port_are_shown(url, shown):
    assert Address.parse(url).shown == shown


def test_webcams_are_live_and_files_are_not():
    assert Address.parse("0").live
    assert Address.parse("/dev/video2").name == "webcam2"
    assert not Address.parse("gate 10:30.mp4").live


def test_camera_names_are_unique():
    cameras = Settings(cameras=["rtsp://a/1", "a-2.mp4", "rtsp://a/2"]).cameras
    assert [camera.name for camera in cameras] == ["a", "a-2", "a-3"]


@pytest.mark.parametrize("login", ["", "admin:Q@", "admin:Q@Q#@"])
@pytest.mark.parametrize("host", ["cam", "cam:554", "cam.local", "192.168.1.5:554", "[::1]:554"])
@pytest.mark.parametrize(
    "path",
    [
        "/stream?user=admin&password=Q@Q",
        "/user=admin_password=Q@Q@Q.com_channel=1.sdp",
        "/stream?password=Q#Q@Q&channel=1",
        "?src=rtsp://admin:Q@10.0.0.9:554/live",
    ],
)
def test_anything_may_follow_the_host(login, host, path):
    address = Address.parse(f"rtsp://{login}{host}{path}")
    assert address.shown == f"rtsp://{host}"
    assert address.target.endswith(host + path)


def test_an_at_sign_in_a_plain_path():
    assert Address.parse("rtsp://a:Q@10.0.0.5/live@1").shown == "rtsp://10.0.0.5"
    assert Address.parse("http://cam/a@b#Q").target == "http://cam/a@b%23Q"
    with pytest.raises(InputError, match=r"^rtsp://\.\.\.: it is unclear which @"):
        Address.parse("rtsp://a:Q@cam/live@Q")
