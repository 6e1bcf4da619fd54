import time

import pytest

from emberwatch.parallel import in_threads


def test_results_keep_their_order_and_come_before_a_failure_of_the_source():
    def numbers():
        yield from range(20)
        raise OSError("broken")

    got = []
    with pytest.raises(OSError, match="broken"):
        got.extend(in_threads(lambda n: time.sleep(n % 3 / 200) or n, numbers(), 4))
    assert got == list(range(20))


def test_it_reads_only_a_little_ahead():
    source = iter(range(1000))
    assert next(in_threads(str, source, 2)) == "0"
    assert next(source) < 10
