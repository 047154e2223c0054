"""Spaces out the requests of several threads, to stay within a server's rate limits."""

import threading
import time


class Pacer:
    """Starts are spread evenly rather than in bursts, since vendors also limit each second."""

    def __init__(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        self._per_request = 60 / requests_per_minute if requests_per_minute else 0.0
        self._per_token = 60 / tokens_per_minute if tokens_per_minute else 0.0
        self._lock = threading.Lock()
        self._next = 0.0
        self.stopped = threading.Event()

    def take_turn(self, tokens: int) -> bool:
        """Wait until a request of this size may start. Return False if the run was stopped meanwhile."""
        while not self.stopped.is_set():
            with self._lock:
                now = time.monotonic()
                if now >= self._next:
                    self._next = now + max(self._per_request, self._per_token * tokens)
                    return True
            self.stopped.wait(self._next - now)
        return False

    def hold(self, seconds: float) -> None:
        """Keep every thread back, as a server that is over its limit asks."""
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)
