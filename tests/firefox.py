"""Debian's Firefox, driven over WebDriver BiDi. Playwright can drive only its own build.

A `Tab` has the few methods of Playwright's page that the tests for both browsers use.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

KEYS = {"Enter": "\ue007", "ArrowDown": "\ue015"}


@contextmanager
def launched(program, profile):
    """Yield a function that sends the browser a command, and returns its result."""
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (
        (profile / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            address = _until(lambda: re.search(r"(ws://\S+)\n", (profile / "log").read_text()))[1]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:

                def send(method, **params):
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    answer = json.loads(socket.recv(60))
                    assert answer["type"] == "success", answer
                    return answer["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def _until(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline, "It did not happen within a minute."
        time.sleep(0.05)
    return found


class Tab:
    def __init__(self, send, locale, viewport):
        self._send, self.context = send, send("browsingContext.create", type="tab")["context"]
        send("emulation.setLocaleOverride", locale=locale, contexts=[self.context])
        self.command("browsingContext.setViewport", viewport=viewport)

    def command(self, method, **params):
        return self._send(method, context=self.context, **params)

    def goto(self, url):
        self.command("browsingContext.navigate", url=url, wait="complete")

    def close(self):
        self.command("browsingContext.close")

    def evaluate(self, expression):
        code, target = f"JSON.stringify(({expression}) ?? null)", {"context": self.context}
        answer = self._send("script.evaluate", expression=code, target=target, awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait_for_selector(self, selector):
        _until(lambda: self.evaluate(f"document.querySelector({selector!r})?.checkVisibility()"))

    def press(self, selector, key):
        self.type(selector, [KEYS[key]])

    def fill(self, selector, text):
        self.evaluate(f"document.querySelector({selector!r}).select()")
        self.type(selector, text)

    def type(self, selector, keys):
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self.command("input.performActions", actions=[keyboard])
