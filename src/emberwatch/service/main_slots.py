"""How many pairs may have their main streams open at once.

Dawn or a gust makes every camera ask together, and all those streams would leave no CPU to look.
"""

from threading import Lock

from emberwatch.parallel import cores

_A_CORE, _HURRIED_FEWER = 8, 4


class MainSlots:
    """First come, first served. Those that are following something have a queue of their own."""

    def __init__(self) -> None:
        self._limit = _A_CORE * max(2, cores())
        self._queues: dict[bool, dict[object, None]] = {False: {}, True: {}}
        self._lock = Lock()

    def ask(self, owner: object, urgent: bool, hurried: bool = False) -> bool:
        """Whether it is its turn. It keeps its place until `release`."""
        with self._lock:
            self._queues[not urgent].pop(owner, None)
            (queue := self._queues[urgent]).setdefault(owner)
            return list(queue).index(owner) < self._limit // (_HURRIED_FEWER if hurried else 1)

    def release(self, owner: object) -> None:
        with self._lock:
            for queue in self._queues.values():
                queue.pop(owner, None)
