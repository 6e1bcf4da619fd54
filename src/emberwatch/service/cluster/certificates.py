"""TLS for a cluster: one certificate that all its machines share, and Dask's settings for it."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from emberwatch.errors import InputError
from emberwatch.self_signed import new_identity, read_identity

_KEY_FILE, _SETTINGS_FILE = "emberwatch-cluster.pem", "emberwatch-cluster.yaml"
_VALID = timedelta(days=30 * 365)
"""An alarm must not stop on a day that nobody remembers."""


def set_up_tls(folder: Path) -> Path:
    """Write Dask's settings for the key in `folder`, which is made if there is none. Gives it."""
    pem = folder.absolute() / _KEY_FILE
    folder.mkdir(parents=True, exist_ok=True)
    if not pem.exists():
        pem.touch(mode=0o600)
        now = datetime.now(UTC)
        pem.write_bytes(new_identity("Emberwatch cluster", now - _VALID, now + _VALID))
    try:
        read_identity(pem.read_bytes())
    except ValueError:
        raise InputError(pem, "this is not a whole key and certificate; copy it again") from None
    pem.chmod(0o600)
    tls = {role: {"cert": str(pem)} for role in ("scheduler", "worker", "client")}
    comm = {"require-encryption": True, "tls": {"ca-file": str(pem), **tls}}
    (folder / _SETTINGS_FILE).write_text(yaml.safe_dump({"distributed": {"comm": comm}}))
    return pem
