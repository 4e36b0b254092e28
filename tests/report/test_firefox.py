"""The pages in Firefox. A page of the test's own shows each in a frame, tries it, and posts what it found."""

import json
import shutil
import subprocess

import pytest

from tests.report.browsing import RELEASED

pytestmark = pytest.mark.skipif(not shutil.which("firefox-esr"), reason="firefox-esr is not installed")

TRIAL = """<!doctype html><iframe style="width: 390px; height: 700px"></iframe><script type="module">
const frame = document.querySelector("iframe"), found = {};
const until = async (condition) => { while (!condition()) await new Promise((go) => setTimeout(go, 20)); };
async function open(path) {
  frame.src = path;
  await new Promise((go) => (frame.onload = go));
  const page = frame.contentDocument;
  for (const details of page.querySelectorAll("details")) details.open = true;
  found[path] = page.documentElement.scrollWidth <= 390 && page.querySelector("#verdict").textContent;
  return page;
}
const pixelOf = (source) => {
  const pen = new OffscreenCanvas(9, 9).getContext("2d");
  pen.drawImage(source, 0, 0, 9, 9);
  return [...pen.getImageData(2, 2, 1, 1).data].slice(0, 3);
};
try {
  let page = await open("run/report.html");
  const video = page.querySelector("video");
  found.colours = [];
  for (const name of ["blue.png", "red.png"]) {
    const sought = new Promise((go) => (video.onseeked = go));
    page.querySelector(`.strip a:has([aria-label='${name}'])`).click();
    await sought;
    found.colours.push(pixelOf(video));
  }
  await until(() => page.querySelector(".range").value);
  page.querySelector(".moments .enlarge").click();
  found.enlarged = page.querySelector("#enlarged").open;
  await open("evaluation/index.html");
  page = await open("evaluation/" + frame.contentDocument.querySelector("#episodes a").getAttribute("href"));
  await until(() => page.querySelector(".player input").value > 0);
} catch (error) {
  found.error = String(error);
}
fetch("/answer", { method: "POST", body: JSON.stringify(found) });
</script>"""


def test_a_failed_runs_report_with_its_video_and_an_evaluation_work_at_a_phones_width(workspace, served):
    script = """
        clock: virtual
        display: {size: 160x120}
        steps:
          - launch: $PROBE Red --colour ff0000 --box 0 0 160 120
          - wait_for_window: Red
          - screenshot: {at: 500ms, path: red.png}
          - press_at: {at: 1s, key: a}
          - launch: $PROBE Blue --colour 0000ff --box 0 0 160 120
          - wait_for_window: Blue
          - screenshot: {at: 500ms, path: blue.png}
          - wait: 500ms
          - assert: ${false}
    """
    workspace.fails(script, out=workspace.out / "run", video=True)
    workspace.command("report", shutil.copytree(RELEASED / "eval", workspace.out / "evaluation"))
    (workspace.out / "trial.html").write_text(TRIAL)
    # Whatever Firefox would ask of other hosts goes to the test's own server, which refuses it.
    settings = {"type": 1, "failover_direct": False, "allow_bypass": False}
    settings |= {
        "http": "127.0.0.1",
        "ssl": "127.0.0.1",
        "http_port": served.server_port,
        "ssl_port": served.server_port,
    }
    lines = [f'user_pref("network.proxy.{name}", {json.dumps(value)});' for name, value in settings.items()]
    profile = workspace.write("\n".join([*lines, 'user_pref("network.dns.disabled", true);']), "profile/user.js").parent
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", profile, f"{served.url}/trial.html"]
    with subprocess.Popen(command, env=workspace.environment | {"HOME": str(profile)}) as firefox:
        try:
            found = json.loads(served.answers.get(timeout=120))
        finally:
            firefox.terminate()
    blue, red = found.pop("colours")
    assert [*blue, *red] == pytest.approx([0, 0, 255, 255, 0, 0], abs=45)
    assert list(found.values()) == ["failed", True, "finished", "finished"]
