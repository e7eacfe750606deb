"""Headless Chromium, driven over a pipe by the DevTools protocol."""

import base64
import json
import os
import re
import shutil
import subprocess
from itertools import count

from real_processes import wait_until

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, " ": 32}


def _first(selector):
    return f"document.querySelector({json.dumps(selector)})"


class Browser:
    def __init__(self, profile):
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.events = []
        self._numbers, self._unread, self._session = count(1), b"", {}
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.send(f"{domain}.enable")

    def close(self):
        """Chromium ends when its pipe is closed."""
        self.process.communicate()

    def open(self, url, width=1280):
        """Load a report, and wait until it is drawn."""
        self.send("Page.navigate", url="about:blank")
        self._until(lambda: self.run("location.href") == "about:blank")
        self.resize(width)
        self.send("Emulation.setEmulatedMedia", media="")
        self.events.clear()
        self.send("Page.navigate", url=url)
        self.wait_for("body[aria-busy=false]")

    def resize(self, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self._until(lambda: self.run("innerWidth") == width)

    def settle(self):
        """Wait for the page to draw what was just asked of it."""
        self.run("new Promise(requestAnimationFrame)")
        self.wait_for("body[aria-busy=false]")

    def back(self):
        self.run("new Promise((done) => { onpopstate = done; history.back() })")
        self.settle()

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.send("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def type(self, selector, text):
        """In place of what the field holds."""
        self.run(f"{_first(selector)}.select()")
        self.press(*text or ["Backspace"])

    def focus(self, selector):
        self.run(f"{_first(selector)}.focus()")

    def point_at(self, selector, click=False):
        """With the mouse, so it hits whatever lies on top there."""
        self.run(f"{_first(selector)}.scrollIntoView({{block: 'center'}})")
        box = self.run(f"{_first(selector)}.getBoundingClientRect().toJSON()")
        spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **spot)
        for event in ("mousePressed", "mouseReleased") if click else ():
            self.send("Input.dispatchMouseEvent", type=event, button="left", clickCount=1, **spot)
        self.settle()

    def printed(self):
        """The number of sheets, and the text on them."""
        document = base64.b64decode(self.send("Page.printToPDF")["data"])
        self.send("Emulation.setEmulatedMedia", media="print")
        return len(re.findall(rb"/Type /Page\b", document)), self.shown("body")[0]

    def download(self, selector, folder):
        """The file that a click saves."""
        self.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self.click(selector)
        self._until(lambda: any(e["state"] == "completed" for e in self._downloads()))
        return folder / self.seen("Page.downloadWillBegin")[-1]["suggestedFilename"]

    def _downloads(self):
        self.run("0")
        return self.seen("Page.downloadProgress")

    def run(self, script):
        answer = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.run(f"[...{found}].map((element) => element.textContent)")

    def shown(self, selector):
        """Like `texts`, but only what can be seen, with single spaces."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        texts = self.run(f"{found}.filter((it) => it.checkVisibility()).map((it) => it.innerText)")
        return [" ".join(text.split()) for text in texts]

    def click(self, selector):
        self.point_at(selector, click=True)

    def wait_for(self, selector, text=""):
        self._until(lambda: any(text in found for found in self.texts(selector)))

    def _until(self, condition):
        def holds():
            assert not self.seen("Runtime.exceptionThrown")
            return condition()

        wait_until(holds)

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    @property
    def errors(self):
        """Exceptions, and all that the page was refused."""
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    @property
    def requests(self):
        return [params["request"]["url"] for params in self.seen("Network.requestWillBeSent")]

    def send(self, method, **params):
        command = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self._receive()).get("id") != command["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium has ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
