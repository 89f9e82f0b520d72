"""Keep out of the job's log the lines that the JVM prints before any logger can be set."""

import os
import re
import signal
import subprocess
import sys
from typing import IO

_NOISE = re.compile(
    rb"^(WARNING: (Using incubator|package sun\.|.*sun\.misc\.Unsafe|Please consider reporting)"
    rb"|Setting (default|Spark) log level|To adjust logging level).*\n",
    re.MULTILINE,
)


def filtered_stderr() -> IO[bytes]:
    """A pipe to give the JVM as its stderr. A process empties it, since the caller may exec."""
    relay = subprocess.Popen([sys.executable, "-I", "-S", __file__], stdin=subprocess.PIPE, stdout=2)
    assert relay.stdin is not None
    return relay.stdin


def _relay() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the job has last words
    held = b""
    while piece := os.read(0, 1 << 16):
        text, held = held + piece, b""
        if not text.endswith((b"\n", b"\r")):  # the progress bar ends its lines with a carriage return
            end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
            text, held = (text, b"") if b"[Stage" in text[end:] else (text[:end], text[end:])
        sys.stdout.buffer.write(_NOISE.sub(b"", text))
        sys.stdout.flush()
    sys.stdout.buffer.write(held)


if __name__ == "__main__":
    _relay()
