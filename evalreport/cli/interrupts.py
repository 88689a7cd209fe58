"""Makes Ctrl-C end a command at once and quietly, whatever it is doing."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

INTERRUPTED = 130
_SECONDS_TO_TIDY = 1.0


@contextmanager
def interruptible() -> Iterator[None]:
    """Ends the process on Ctrl-C, even if a library swallows the interrupt or changes its type."""
    pressed = threading.Event()

    def interrupt(*_: object) -> NoReturn:
        pressed.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Timer(_SECONDS_TO_TIDY, os._exit, [INTERRUPTED]).start()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if pressed.is_set():
            print("Interrupted.", file=sys.stderr, flush=True)
            # A thread may be deep in a fit, which an orderly exit would trip over.
            os._exit(INTERRUPTED)
        signal.signal(signal.SIGINT, before)
