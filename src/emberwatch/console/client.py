"""Reaching the service of a data folder from a command on the same machine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import Any

import httpx

from emberwatch.config.private_files import read_private
from emberwatch.config.settings import Settings
from emberwatch.console.server import CONTACT_FILE, Console
from emberwatch.errors import EmberwatchError, InputError
from emberwatch.service.drill import LIMIT_SECONDS
from emberwatch.service.service import Service
from emberwatch.storage.store import InUseError


@contextmanager
def reach_service(settings: Settings, remark: Callable[[str], None]) -> Iterator[httpx.Client]:
    """The one that is running, or else one that runs until the block ends."""
    with ExitStack() as stack:
        try:
            private = {"host": "127.0.0.1", "port": 0, "hostnames": [], "tls": None}
            unreachable = settings.model_copy(update=private)
            service = Service(unreachable, for_a_command=True)
        except InUseError:
            pass
        else:
            remark(
                f"no service is running on {settings.data_dir}, so this command runs one of its "
                "own, and says nothing of any other"
            )
            console, thread = Console(service), Thread(target=service.run)
            service.start()
            console.start()
            thread.start()
            for step in (console.stop, thread.join, service.ask_to_stop):
                stack.callback(step)
        contact = read_private(settings.data_dir / CONTACT_FILE)
        if not contact:
            raise InputError(settings.data_dir, "its service has not said where it listens")
        # The address is this machine's own, which a certificate for its public name does not cover.
        client = httpx.Client(
            base_url=contact["url"],
            headers={"Authorization": f"Bearer {contact['token']}"},
            timeout=2 * LIMIT_SECONDS,
            verify=False,
            trust_env=False,
        )
        try:
            yield stack.enter_context(client)
        except httpx.HTTPError as error:
            raise InputError(contact["url"], f"no answer ({type(error).__name__})") from None


def camera_ids(client: httpx.Client, wanted: list[str] | None) -> dict[str, str]:
    """Of every camera, by name. Those that are `wanted` must be among them."""
    ids = {c["name"]: c["id"] for c in client.get("/api/cameras").raise_for_status().json()}
    if not ids or not set(wanted or ()) <= set(ids):
        raise EmberwatchError(f"there is no such camera; there are: {', '.join(ids) or 'none'}")
    return ids


def run_drill(
    client: httpx.Client, names: list[str] | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    ids = camera_ids(client, names)
    for name in names or list(ids)[:1]:
        reply = client.post(f"/api/cameras/{ids[name]}/drill")
        if reply.status_code == httpx.codes.CONFLICT:
            cause = reply.json()["detail"]
            yield name, {"passed": False, "incident": None, "undelivered": [], "cause": cause}
        else:
            yield name, reply.raise_for_status().json()
