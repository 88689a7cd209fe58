"""Drives an installed Firefox by its Marionette protocol. Playwright drives only its own build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.browser.programs import program

# Any free port, which Firefox writes to the profile; and no network.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
PATIENCE = 90


class Firefox:
    """Each message is its length, a colon and JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession")

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value") if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def wait_for(self, expression):
        return _wait(lambda: self.evaluate(expression), expression)


def _wait(ask, what):
    deadline = time.monotonic() + PATIENCE
    while not (answer := ask()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.05)
    return answer


@contextmanager
def firefox(profile):
    """A headless Firefox that keeps all its files in the new folder `profile`."""
    command = [program("firefox-esr"), "--headless", "--marionette", "--profile", profile]
    profile.mkdir()
    lines = [f'user_pref("{key}", {json.dumps(value)});\n' for key, value in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    announced = profile / "MarionetteActivePort"
    with subprocess.Popen(command, env={"HOME": str(profile)}) as process:
        try:
            port = _wait(lambda: announced.exists() and announced.read_text(), "Firefox to start")
            with (
                socket.create_connection(("127.0.0.1", int(port)), PATIENCE) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.kill()
