from contextlib import ExitStack
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from rig import program

from emberwatch.config.settings import Settings
from emberwatch.console.server import Console
from emberwatch.service.service import Service

expect.set_options(timeout=40_000)


@pytest.fixture
def serve(tmp_path):
    """Starts a console in this process, after stopping any other. Gives it and a client."""
    with ExitStack() as stack:

        def serve(verify=True, ticking=False, **site):
            stack.close()
            service = Service(Settings(**{"data_dir": tmp_path, "port": 0} | site))
            service.start()
            if ticking:
                (thread := Thread(target=service.run)).start()
                stack.callback(thread.join)
                stack.callback(service.ask_to_stop)
            else:
                stack.callback(service.run, 0)
            console = Console(service)
            console.start()
            stack.callback(console.stop)
            client = httpx.Client(base_url=console.url, verify=verify, trust_env=False, timeout=60)
            return service, stack.enter_context(client)

        yield serve


@pytest.fixture
def page():
    """Its `context` opens more tabs."""
    with sync_playwright() as playwright:
        flags = ["--autoplay-policy=document-user-activation-required", "--disable-gpu"]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        context, errors = browser.new_context(timezone_id="Asia/Kolkata", locale="en-GB"), []
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("dialog", lambda dialog: dialog.accept())
        yield context.new_page()
        browser.close()
    # A plain `Error` is a refusal that the page has shown.
    assert [error.stack for error in errors if error.name != "Error"] == []
