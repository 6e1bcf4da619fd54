import re
import socket
import ssl
from contextlib import ExitStack

import httpx
import pytest
import trustme
from support import raised, run

from emberwatch.console.accounts import Accounts
from emberwatch.console.connections import MAX_CONNECTIONS
from emberwatch.errors import EmberwatchError
from emberwatch.parallel import allow_many_open_files

ANN = {"name": "ann", "password": "s3cret horse"}
GUARDED = ["/metrics", "/api/cameras", "/api/incidents/1/snapshot", "/api/incidents/1/clip"]
GUARDED += ["/api/live", "/api/dataset.zip", "/api/openapi.json"]


@pytest.fixture
def accounts(tmp_path):
    accounts = Accounts(tmp_path)
    accounts.set_password(**ANN)
    return accounts


@pytest.mark.parametrize("site", [{"host": "0.0.0.0"}, {"hostnames": ["fire.example"]}])
def test_it_does_not_start_within_reach_of_others_without_a_login(serve, site):
    with pytest.raises(EmberwatchError, match="emberwatch user add"):
        serve(**site)


def test_foreign_requests_are_refused_on_loopback_too(serve):
    _, client = serve()
    own = str(client.base_url).rstrip("/")
    assert client.get("/api/cameras", headers={"Origin": own}).status_code == 200
    for header in (
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        for path in ("/", "/api/cameras", "/metrics"):
            assert client.get(path, headers=header).status_code == 403, header
    assert client.post("/api/login", content=bytes(200_000)).status_code == 413


def test_a_login_names_who_acted_and_can_be_ended(serve, accounts, tmp_path):
    service, client = serve()
    raised(service.site)
    assert {client.get(path).status_code for path in GUARDED} == {401}
    assert client.get("/healthz").status_code == 200
    cookie = client.post("/api/login", json=ANN).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert client.post("/api/incidents/1/acknowledge").json()["acknowledged_by"] == "ann"
    secret = client.cookies["emberwatch_session"]
    for path in tmp_path.glob("*.*"):
        assert secret.encode() not in path.read_bytes()
        assert b"s3cr" not in path.read_bytes()
    client.post("/api/logout")
    assert client.get("/api/me", headers={"Cookie": cookie}).status_code == 401
    client.post("/api/login", json=ANN)
    accounts.set_password("ann", "another horse")
    assert client.get("/api/me").status_code == 401


def test_attempts_are_limited_and_never_echoed(serve, accounts):
    _, client = serve()
    assert "s3cr" not in client.post("/api/login", json={"password": "s3cr"}).text
    wrong = [client.post("/api/login", json=ANN | {"password": "x"}).status_code for _ in range(5)]
    assert [*wrong, client.post("/api/login", json=ANN).status_code] == [401] * 5 + [429]


def test_programs_use_tokens_from_the_command(serve, tmp_path):
    folder = "--data-dir", tmp_path
    assert "at least 8" in run("user", "add", "bot", *folder, input="short\n").stderr
    assert run("user", "add", "bot", *folder, input="long enough\n").returncode == 0
    token = run("user", "token", "bot", *folder).stdout.strip()
    _, client = serve(hostnames=["fire.example"])
    client.headers["Authorization"] = f"Bearer {token}"
    assert client.get("/api/me").json()["name"] == "bot"
    assert "must always be an admin" in run("user", "remove", "bot", *folder).stderr
    Accounts(tmp_path).set_password(**ANN)
    run("user", "remove", "bot", *folder)
    assert client.get("/api/me").status_code == 401


@pytest.mark.parametrize("host", [{"Host": "fire.example"}, {}], ids=["kept", "replaced"])
def test_behind_a_proxy(serve, accounts, host):
    _, client = serve(hostnames=["Fire.example"])
    proxy = host | {"Origin": "https://fire.example", "X-Forwarded-For": "192.0.2.1"}
    assert "Secure" in client.post("/api/login", json=ANN, headers=proxy).headers["set-cookie"]


def test_over_tls(serve, accounts, tmp_path):
    authority, trust, pem = trustme.CA(), ssl.create_default_context(), tmp_path / "both.pem"
    authority.configure_trust(trust)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    _, client = serve(verify=trust, tls={"certificate": pem, "key": pem})
    client.post("/api/login", json=ANN)
    assert (client.base_url.scheme, client.get("/api/me").json()["name"]) == ("https", "ann")


def test_beyond_this_machine_it_serves_https_with_a_certificate_that_it_keeps(
    serve, accounts, tmp_path
):
    _, client = serve(host="0.0.0.0", verify=False)
    pem, url = (tmp_path / "console.pem").read_text(), client.base_url
    trust = ssl.create_default_context(cadata=pem[pem.index("-----BEGIN CERT") :])
    trust.verify_flags = ssl.VERIFY_DEFAULT
    assert "Secure" in httpx.post(f"{url}/api/login", json=ANN, verify=trust).headers["set-cookie"]
    assert (tmp_path / "console.pem").stat().st_mode & 0o077 == 0
    assert serve(host="0.0.0.0", verify=trust)[1].get("/healthz").status_code == 200


def test_tls_can_be_turned_off_for_a_proxy(serve, accounts):
    assert serve(host="0.0.0.0", tls="Off")[1].base_url.scheme == "http"


@pytest.mark.parametrize(
    "request_text", [b"", b"GET /api/live HTTP/1.1\r\nHost: localhost\r\n\r\n"]
)
def test_any_number_of_open_connections_leaves_room_to_acknowledge(serve, request_text):
    allow_many_open_files()
    service, client = serve()
    raised(service.site)
    with ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS + 20):
            held = stack.enter_context(
                socket.create_connection(("127.0.0.1", client.base_url.port))
            )
            held.sendall(request_text)
        assert client.get("/healthz").status_code == 200
        assert client.post("/api/incidents/1/acknowledge").status_code == 200


OPERATORS = {"acknowledge", "close", "mark", "snooze", "drill", "accept_view", "reconnect"}
OPERATORS.add("forget_look_alikes")
EVERYONES = {"login", "logout", "change_own_password"}
ADMINS_READ = {"list_users", "camera_settings", "notifier_settings", "relay_settings"}


@pytest.mark.parametrize("role", ["viewer", "operator"])
def test_every_route_keeps_to_its_role(serve, accounts, calm_video, role):
    accounts.set_password("bob", "long enough", role)
    service, client = serve(cameras=[{"name": "1", "url": str(calm_video)}])
    raised(service.site, "1")
    client.headers["Authorization"] = f"Bearer {accounts.new_token('bob')}"
    refused, changing = set(), set()
    for path, methods in client.get("/api/openapi.json").json()["paths"].items():
        for method, route in methods.items():
            changing |= {route["operationId"]} if method != "get" else set()
            with client.stream(method, re.sub("{.*?}", "1", path)) as reply:
                refused |= {route["operationId"]} if reply.status_code == 403 else set()
    assert refused == (changing | ADMINS_READ) - EVERYONES - (
        OPERATORS if role == "operator" else set()
    )


def test_the_last_admin_stays_and_roles_apply_at_once(serve, accounts):
    _, client = serve()
    client.post("/api/login", json=ANN)
    client.post("/api/users", json={"name": "b/ob", "password": "long enough", "role": "viewer"})
    assert client.delete("/api/users/ann").status_code == 409
    assert client.patch("/api/users/ann", json={"role": "operator"}).status_code == 409
    accounts.set_password("b/ob", "another one")
    assert client.get("/api/users").json()[1] == {"name": "b/ob", "role": "viewer"}
    client.patch("/api/users/b%2Fob", json={"role": "admin"})
    client.patch("/api/users/ann", json={"role": "viewer"})
    assert client.get("/api/users").status_code == 403
    assert (
        client.put("/api/me/password", json={"old": "x", "new": "long enough"}).status_code == 401
    )
    client.put("/api/me/password", json={"old": ANN["password"], "new": "long enough"})
    assert accounts.verify("ann", "long enough")
