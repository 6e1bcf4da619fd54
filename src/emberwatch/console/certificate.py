"""The console's own certificate, for when other machines can reach it and none was given."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.hazmat.primitives.hashes import SHA256

from emberwatch.atomic import replacing
from emberwatch.self_signed import new_identity, read_identity

_VALID = timedelta(days=820)
"""Apple's systems refuse more than 825."""
_RENEWAL = timedelta(days=60)


@contextmanager
def own_certificate(data_dir: Path, hosts: Iterable[str]) -> Iterator[tuple[Path, str]]:
    """A file with it and its key, and its fingerprint."""
    path, now, pem = data_dir / "console.pem", datetime.now(UTC), b""
    with suppress(OSError, ValueError):
        if read_identity(saved := path.read_bytes()).not_valid_after_utc > now + _RENEWAL:
            pem = saved
    if not pem:
        pem = new_identity("Emberwatch", now - timedelta(days=1), now + _VALID, hosts)
        with suppress(OSError), replacing(path) as staged:
            staged.touch(mode=0o600)
            staged.write_bytes(pem)
    fingerprint = read_identity(pem).fingerprint(SHA256()).hex()
    if path.is_file() and path.read_bytes() == pem:
        yield path, fingerprint
        return
    with NamedTemporaryFile(
        buffering=0
    ) as file:  # A full disk must not keep the alarm from starting.
        file.write(pem)
        yield Path(file.name), fingerprint
