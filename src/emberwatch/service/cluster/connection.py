"""Reaching a Dask scheduler, and getting a model file to its workers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, Security

from emberwatch.errors import InputError
from emberwatch.service.cluster.scheduler_address import SchedulerAddress

_CONNECT_SECONDS = 8


def connect(scheduler: SchedulerAddress) -> Client:
    """TLS is set up through Dask's own configuration."""
    address = scheduler.text
    # Its client reports a lost scheduler with pages of tracebacks. Callers say it in a line.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # A client that fails for one of these reasons hangs while it closes.
    try:
        security = Security()
        context = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise InputError(address, f"Dask's TLS settings cannot be used: {error}") from None
    if address.startswith("tls://") and not context:
        raise InputError(address, "Dask has no TLS certificate here; run `emberwatch cluster tls`")
    if security.require_encryption and not address.startswith("tls://"):
        raise InputError(address, "Dask's settings require a tls:// address")
    try:
        return Client(address.rstrip("/"), timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise InputError(address, "no Dask scheduler answers there, or it refused us") from None


@contextmanager
def as_file(model: bytes) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(model)
        yield path
