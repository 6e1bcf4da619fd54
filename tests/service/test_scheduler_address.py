import pytest

from emberwatch.errors import InputError
from emberwatch.service.cluster.scheduler_address import SchedulerAddress


@pytest.mark.parametrize(
    "text", ["tcp://10.0.0.1:8786", "fire.example:8786", "0.0.0.0:8786", "127.0.0.1.example:1"]
)
def test_an_unencrypted_scheduler_elsewhere_needs_the_users_word(text):
    with pytest.raises(InputError, match=r"not encrypted.*cluster tls.*--private-network"):
        SchedulerAddress(text)
    assert SchedulerAddress(text, private_network=True).trusts("tcp://10.0.0.2:4000")


@pytest.mark.parametrize(
    "text", ["tls://10.0.0.1:1", "127.0.0.1:1", "tcp://[::1]:1", "localhost:1"]
)
def test_a_safe_scheduler_does_not_vouch_for_its_workers(text):
    scheduler = SchedulerAddress(text)
    assert scheduler.trusts("tls://10.0.0.2:4000")
    assert not scheduler.trusts("tcp://10.0.0.2:4000")
