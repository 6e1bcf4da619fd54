"""Where a Dask scheduler is, and whether what is sent there may go unencrypted."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

from emberwatch.errors import InputError

UNENCRYPTED = (
    "anyone on the network could read the cameras' passwords and run code on these machines; "
    "run `emberwatch cluster tls` and use tls://, or add --private-network if you trust them all"
)
_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([^/@\s]+):\d+/?")


@dataclass(frozen=True)
class SchedulerAddress:
    text: str
    private_network: bool = False

    def __post_init__(self) -> None:
        if not _ADDRESS.fullmatch(self.text):
            raise InputError(self.text, "a scheduler's address is like tls://host:8786")
        if not self.trusts(self.text):
            raise InputError(self.text, f"this is not encrypted, so {UNENCRYPTED}")

    def trusts(self, address: str) -> bool:
        """Whether secrets may go to the scheduler or worker at `address`."""
        scheme, host = match.groups() if (match := _ADDRESS.fullmatch(address)) else ("", "")
        with suppress(ValueError):
            host = "localhost" if ip_address(host.strip("[]")).is_loopback else host
        return self.private_network or scheme == "tls" or host.lower() == "localhost"
