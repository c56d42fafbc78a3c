"""Real VS Code: code-server with the built extension, in Chromium."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from tests.support.helpers import ROOT, until

SCREENSHOTS = os.environ.get("SCREENSHOTS")
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "telemetry.telemetryLevel": "off",
    "git.enabled": False,
    "files.autoSave": "off",
    "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
}
_BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SERVER_FLAGS = [
    "--bind-addr=127.0.0.1:0",
    "--auth=none",
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-workspace-trust",
    "--disable-getting-started-override",
]


@contextlib.contextmanager
def launched(home, workspace, settings=(), extensions=(), variables=()):
    """`extensions` names folders of tests/support/extensions, to install beside ours."""
    from playwright.sync_api import sync_playwright

    # The window is a remote one, which takes a machine's settings from the machine alone.
    for scope, values in {"User": SETTINGS, "Machine": dict(settings)}.items():
        (home / scope).mkdir(parents=True, exist_ok=True)
        (home / scope / "settings.json").write_text(json.dumps(values))
    for name in extensions:
        shutil.copytree(Path(__file__).with_name("extensions") / name, home / "extensions" / name)
    # code-server must find the Node that it came with.
    path = f"{Path(shutil.which('code-server')).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {
        "EXTENSIONS_GALLERY": "{}",
        "XDG_CONFIG_HOME": str(home),
        "PATH": path,
        **dict(variables),
    }
    command = ["code-server", f"--user-data-dir={home}", f"--extensions-dir={home / 'extensions'}"]
    package = ROOT / "vscode-client/sr-lsp.vsix"
    subprocess.run([*command, "--install-extension", package], env=environment, check=True)
    with (home / "log").open("w") as log:
        command += _SERVER_FLAGS
        process = subprocess.Popen(command, env=environment, stdout=log, start_new_session=True)
    try:
        address = until(lambda: re.search(r"http://127\S+", (home / "log").read_text()))[0]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=_BROWSER_FLAGS
            )
            page = browser.new_page(viewport={"width": 1400, "height": 820})
            page.set_default_timeout(30_000)
            page.goto(f"{address}?folder={workspace}")
            window = Window(page, workspace)
            try:
                yield window
            finally:
                window.picture("last")
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Window:
    def __init__(self, page, workspace):
        self.page, self.workspace = page, workspace
        self.panel = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def find(self, selector, text=None):
        return self.page.locator(selector, has_text=text).locator("visible=true").first

    def open(self, name):
        self.find(".explorer-folders-view .monaco-list-row", name).dblclick()
        self.find(".tab.active", name).wait_for()
        self.find(".editor-instance .view-line").click()
        self.press("Control+Home")

    def go_to(self, path):
        """Opens a file in any folder."""
        self.press("Control+p")
        self.find(".quick-input-box input").fill(str(self.workspace / path))
        self.choose(Path(path).name)
        self.find(".tab.active", Path(path).name).wait_for()
        self.find(".editor-instance .view-line").click()
        self.press("Control+Home")

    def button(self, name):
        return self.panel.get_by_role("button", name=name).first

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def command(self, title):
        self.press("F1")
        self.find(".quick-input-box input").fill(f">{title}")
        self.choose(title)

    def choose(self, label):
        self.find(".quick-input-list .monaco-list-row", label).click()

    def enter(self, title, text):
        self.find(".quick-input-title", title).wait_for()
        self.find(".quick-input-box input").fill(text)
        self.press("Enter")
        self.find(".quick-input-title", title).wait_for(state="hidden")

    def action(self, title):
        self.find(".codicon-light-bulb, .codicon-lightbulb, .codicon-gutter-lightbulb").wait_for()
        row = self.find(".action-widget .monaco-list-row.action", title)

        def is_offered():
            """The menu may not come, or not be whole, while an extension is starting."""
            # Not Control+. since it also runs the first action of a menu that has just come.
            self.press("Control+Shift+r")
            self.page.wait_for_timeout(700)
            if not row.is_visible() and self.find(".action-widget").is_visible():
                self.press("Escape")
            return row.is_visible()

        until(is_offered)
        # The menu ignores the pointer until it has moved.
        row.hover(force=True)
        row.click()
        self.page.mouse.move(0, 400)

    def answer(self, button):
        self.find(".notification-toast .monaco-button", button).click()

    def message(self, text):
        self.find(".notification-toast", text).wait_for()

    def review_closes(self):
        self.page.locator(".tab", has_text="Self-Refine").wait_for(state="detached")

    def saved(self, name):
        self.open(name)
        self.press("Control+s")
        self.find(".tab.active:not(.dirty)", name).wait_for()
        return (self.workspace / name).read_bytes().decode()

    def picture(self, name):
        if SCREENSHOTS:
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=f"{SCREENSHOTS}/vscode-{name}.png")
