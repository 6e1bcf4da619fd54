from contextlib import ExitStack

import httpx
import pytest

from emberwatch.config.settings import Settings
from emberwatch.console.server import Console
from emberwatch.service.service import Service


@pytest.fixture
def serve(tmp_path):
    """Starts a console in this process, and gives its service and a client."""
    with ExitStack() as stack:

        def serve(verify=True, **site):
            service = Service(Settings(data_dir=tmp_path, port=0, **site))
            stack.callback(service.run, 0)
            service.start()
            console = Console(service)
            console.start()
            stack.callback(console.stop)
            client = httpx.Client(base_url=console.url, verify=verify, trust_env=False, timeout=60)
            return service, stack.enter_context(client)

        yield serve
