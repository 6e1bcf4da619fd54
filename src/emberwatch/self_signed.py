"""Making a certificate that signs itself."""

from collections.abc import Iterable
from datetime import datetime
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def new_identity(title: str, since: datetime, until: datetime, hosts: Iterable[str] = ()) -> bytes:
    """A key and its certificate, in PEM."""
    key, name = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string(f"CN={title}"),
    )
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=since.replace(tzinfo=None),
        not_valid_after=until.replace(tzinfo=None),
    )
    if names := [_general_name(host) for host in hosts if host.isascii()]:
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
        server = x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH])
        builder = builder.add_extension(server, critical=False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + builder.sign(key, hashes.SHA256()).public_bytes(pem)


def read_identity(pem: bytes) -> x509.Certificate:
    """Raises `ValueError` unless both parts are whole."""
    serialization.load_pem_private_key(pem, None)
    return x509.load_pem_x509_certificate(pem)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
