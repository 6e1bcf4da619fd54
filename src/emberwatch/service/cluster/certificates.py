"""TLS for a cluster: one certificate that all its machines share, and Dask's settings for it."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from emberwatch.errors import InputError

_KEY_FILE, _SETTINGS_FILE = "emberwatch-cluster.pem", "emberwatch-cluster.yaml"
_VALID = timedelta(days=30 * 365)
"""An alarm must not stop on a day that nobody remembers."""


def set_up_tls(folder: Path) -> Path:
    """Write Dask's settings for the key in `folder`, which is made if there is none. Gives it."""
    pem = folder.absolute() / _KEY_FILE
    folder.mkdir(parents=True, exist_ok=True)
    if not pem.exists():
        pem.touch(mode=0o600)
        pem.write_bytes(_new_identity())
    try:
        x509.load_pem_x509_certificate(pem.read_bytes())
        serialization.load_pem_private_key(pem.read_bytes(), None)
    except ValueError:
        raise InputError(pem, "this is not a whole key and certificate; copy it again") from None
    pem.chmod(0o600)
    tls = {role: {"cert": str(pem)} for role in ("scheduler", "worker", "client")}
    comm = {"require-encryption": True, "tls": {"ca-file": str(pem), **tls}}
    (folder / _SETTINGS_FILE).write_text(yaml.safe_dump({"distributed": {"comm": comm}}))
    return pem


def _new_identity() -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Emberwatch cluster")
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=(now - _VALID).replace(tzinfo=None),
        not_valid_after=(now + _VALID).replace(tzinfo=None),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)
