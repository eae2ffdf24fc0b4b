"""The viewer in headless Chromium. $PLAYDEPTH_SCREENSHOTS names a folder to keep pictures in."""

import io
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import trimesh
import viser
from playwright.sync_api import expect, sync_playwright
from viser import _messages
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from playdepth import InputError, Rig, Sample
from playdepth.datasets import DatasetWriter
from playdepth.viewer import uploads
from playdepth.viewer.canvas import pick
from playdepth.viewer.page import Viewer
from playdepth.viewer.subject import Subject
from playdepth.viewer.text import for_the_page
from tests import box_scene

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    flags = ["--disable-quic", "--enable-unsafe-swiftshader", "--use-angle=swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Open a viewer's page. Afterwards, check that the page asked no other host for anything."""
    context = browser.new_context(viewport={"width": 1000, "height": 760})
    context.set_default_timeout(60_000)
    outside = []
    context.route(
        re.compile(r"^https?://(?!127\.0\.0\.1:)"),
        lambda route: (outside.append(route.request.url), route.abort()),
    )

    def open_page(viewer):
        page = context.new_page()
        page.goto(viewer.url)
        expect(page.get_by_role("button", name="Right view")).to_be_visible()
        return page

    yield open_page
    context.close()
    assert outside == []


def status(page):
    return page.locator("div[role=status]").first


def upload(page, button, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").nth(button).set_input_files(file)


def screenshot(page, name):
    data = page.screenshot()
    if folder := os.environ.get("PLAYDEPTH_SCREENSHOTS"):
        Path(folder, f"{name}.png").write_bytes(data)
    return np.array(PIL.Image.open(io.BytesIO(data)).convert("RGB"))


def choose(page, control, option):
    page.get_by_label(control, exact=True).first.click()
    page.get_by_role("option", name=option, exact=True).click()


def download(page):
    with page.expect_download() as event:
        page.get_by_role("button", name="Download").click()
    return event.value


def drop(page, *paths):
    """Drag files or folders from the desktop."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})


def camera_of(viewer):
    time.sleep(1)  # for the page to report it
    (client,) = viewer.server.get_clients().values()
    return client.camera.position


def on_screen(page, viewer, point):
    """Where a point of the scene is drawn, by the camera that the page reports."""
    (client,) = viewer.server.get_clients().values()
    camera, canvas = client.camera, page.locator("canvas").first.bounding_box()
    x, y, z = viser.transforms.SO3(camera.wxyz).inverse() @ (np.array(point) - camera.position)
    focal = canvas["height"] / 2 / np.tan(camera.fov / 2)
    return canvas["width"] / 2 + focal * x / z, canvas["height"] / 2 + focal * y / z


def test_upload_a_pair_see_a_cloud_measure_it_and_download_it(visit, tmp_path):
    left, right = (path.read_bytes() for path in box_scene.write_pair(tmp_path))
    name = "<img src=x> *left* & [a](b).png"
    with Viewer(model="sgm", port=0) as viewer:
        page = visit(viewer)
        upload(page, 2, "calib.txt", box_scene.CALIBRATION.encode())
        expect(page.get_by_text("Calibration: calib.txt")).to_be_visible()
        upload(page, 1, "right.png", right)
        expect(page.get_by_text("Right view: right.png")).to_be_visible()
        expect(status(page)).to_contain_text("Now open the left view")
        upload(page, 0, name, left)
        expect(status(page)).to_contain_text(f"sgm: {name}, right.png, calib.txt")
        expect(status(page)).to_contain_text(re.compile(r"1\d,\d{3} points. Status: ok"))
        assert status(page).locator("img").count() == 0

        time.sleep(1)  # for the page to report its camera
        on_box, on_wall = (0.1, 0.0, 2.0), (1.0, -0.8, 4.0)
        page.mouse.click(*on_screen(page, viewer, on_box))
        expect(page.get_by_text("Click a second one")).to_be_visible()
        page.mouse.click(*on_screen(page, viewer, on_wall))
        reading = page.get_by_text(re.compile(r"Distance: [\d.]+ m$")).inner_text()
        truth = np.linalg.norm(np.subtract(on_box, on_wall))
        assert float(reading.split()[1]) == pytest.approx(truth, rel=0.04)
        assert screenshot(page, "pair")[250:500, 150:450].std() > 25

        cloud = trimesh.load(download(page).path(), file_type="ply")
        assert np.median(cloud.vertices[:, 2]) == pytest.approx(4, rel=0.04)
        expect(page.get_by_label("Field of view")).to_be_disabled()

        upload(page, 0, "next.png", left)
        upload(page, 1, "other.png", right)
        expect(status(page)).to_contain_text("sgm: next.png, other.png")
        expect(status(page)).to_contain_text("not metres")
        expect(page.get_by_text("Calibration: none")).to_be_visible()
        expect(page.get_by_label("Field of view")).to_be_enabled()


def test_dropped_files_open_and_bad_ones_get_a_message(visit, tmp_path, monkeypatch):
    pair = box_scene.write_pair(tmp_path)
    (tmp_path / "calib.txt").write_text(box_scene.CALIBRATION)
    (tmp_path / "large").mkdir()
    (tmp_path / "large/a.png").write_bytes(bytes(2_000_000))
    PIL.Image.new("RGB", (160, 120)).save(tmp_path / "black.png")
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 1_000_000)
    with Viewer(model="sgm", port=0) as viewer:
        page = visit(viewer)
        upload(page, 0, "<b>notes</b>.png", b"not an image")
        expect(status(page)).to_contain_text("<b>notes</b>.png is not an image")
        upload(page, 0, "huge.png", bytes(2_000_000))
        expect(status(page)).to_contain_text("huge.png is over 1 MB")
        drop(page, tmp_path / "large")
        expect(status(page)).to_contain_text(re.compile("dropped is over 1 MB.*playdepth view"))
        expect(page.get_by_role("button", name="Photo or left view")).to_be_enabled()
        drop(page, tmp_path / "calib.txt", *pair[::-1])
        expect(status(page)).to_contain_text("sgm: left.png, right.png, calib.txt")
        choose(page, "Model", "gfd")
        expect(status(page)).to_contain_text("The right view is not used: gfd takes one image")
        choose(page, "Model", "sgm")
        for button in 0, 1:
            upload(page, button, "black.png", (tmp_path / "black.png").read_bytes())
        expect(status(page)).to_contain_text("0 points. Status: blind")


def test_a_known_distance_gives_metres_and_more_layers(visit, tmp_path, monkeypatch):
    with Viewer(box_scene.write_pair(tmp_path), model="sgm", port=0) as viewer:
        page = visit(viewer)
        expect(status(page)).to_contain_text("Set it with Field of view")
        page.get_by_label("Layer", exact=True).first.click()
        expect(page.get_by_role("option", name="disparity.pfm")).to_be_visible()
        expect(page.get_by_role("option", name="depth.png")).to_have_count(0)
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Set the scale").click()
        expect(page.get_by_text("First click two points")).to_be_in_viewport()

        page.mouse.click(300, 380)
        expect(page.get_by_text("Click a second one")).to_be_visible()
        page.mouse.click(450, 280)
        expect(page.get_by_text(re.compile("Distance: .* units"))).to_be_visible()
        page.get_by_label("Known distance").fill("2.5")
        page.get_by_role("button", name="Set the scale").click()
        expect(page.get_by_text("Distance: 2.500 m")).to_be_visible()
        choose(page, "Layer", "depth.png")
        assert download(page).suggested_filename == "left.depth.png"

        def full_disk(*_, **__):
            raise OSError("No space left")

        monkeypatch.setattr("playdepth.Prediction.save", full_disk)
        page.get_by_role("button", name="Download").click()
        expect(page.get_by_text("No space left")).to_be_in_viewport()
        screenshot(page, "scaled")


def test_the_ruler_shows_through_a_surface(visit, tmp_path):
    exact = box_scene.exact()
    grey = np.full_like(exact.image, 90)
    with DatasetWriter(tmp_path) as writer:
        writer.append(Sample(grey, grey, exact.depth, camera=exact.camera, rig=exact.rig))
    with Viewer([tmp_path], model="sgm", port=0) as viewer:
        page = visit(viewer)
        choose(page, "Show", "truth")
        expect(status(page)).to_contain_text("19,200 points")
        camera_of(viewer)
        # The box stands in front of the line between these points of the wall.
        for point, reading in ((-1.2, 0.2, 4), "Click a second one"), ((1.2, 0.2, 4), "Distance: "):
            page.mouse.click(*on_screen(page, viewer, point))
            expect(page.get_by_text(reading)).to_be_visible()
        camera_of(viewer)
        (start, _), (end, y) = (on_screen(page, viewer, (x, 0.2, 4)) for x in (-0.62, -0.3))
        behind_box = screenshot(page, "ruler")[int(y) - 6 : int(y) + 6, int(start) : int(end)]
        assert np.median(behind_box) < 120 < 180 < behind_box.min(axis=2).max()


def test_drop_a_dataset_and_compare_its_frames(visit, tmp_path):
    exact = box_scene.exact()
    with DatasetWriter(tmp_path / "set", {"source": "import"}) as writer:
        for seed in 0, 1, 2:
            views = box_scene.pair(seed=seed)
            writer.append(Sample(*views, exact.depth, camera=exact.camera, rig=exact.rig))
    with Viewer(model="sgm", port=0) as viewer:
        page = visit(viewer)
        drop(page, tmp_path / "set")
        expect(status(page)).to_contain_text(re.compile(r"disparity error.*: 0\.\d"))
        home = camera_of(viewer)
        page.mouse.move(300, 300)
        page.mouse.down()
        page.mouse.move(340, 310)
        page.mouse.up()
        time.sleep(1)
        moved = camera_of(viewer)
        upload(page, 1, "right.png", b"")
        expect(status(page)).to_contain_text("A dataset is open")
        page.get_by_role("button", name="Previous").click()
        expect(status(page)).to_contain_text("sgm: 0000002")
        choose(page, "Model", "ssd")
        expect(status(page)).to_contain_text("ssd: 0000002")
        assert np.linalg.norm(camera_of(viewer) - moved) < 0.1 * np.linalg.norm(moved - home)

        assert download(page).suggested_filename == "0000002.ssd.points.ply"
        choose(page, "Show", "truth")
        expect(status(page)).to_contain_text(re.compile("^truth: 0000002.*19,200 points"))
        assert download(page).suggested_filename == "0000002.truth.points.ply"
        screenshot(page, "dataset")


def test_a_new_pair_inherits_nothing_whichever_view_comes_first(tmp_path):
    pair = box_scene.write_pair(tmp_path)
    dropped = b'[["a.png", %d]]\n%b' % (pair[0].stat().st_size, pair[0].read_bytes())
    for method, name, content in (
        (Subject.open_left, "a.png", pair[0].read_bytes()),
        (Subject.open_right, "a.png", pair[1].read_bytes()),
        (Subject.open_left, uploads.BUNDLE_NAME, dropped),
    ):
        subject = Subject(pair, Rig.from_focal(200, 0.1))
        method(subject, name, content)
        assert sorted(subject.parts().values()) == ["a.png", "none", "none"]
        subject.close()


def test_options_with_no_effect_are_refused(tmp_path):
    rig, exact = Rig.from_focal(200, 0.1), box_scene.exact()
    with DatasetWriter(tmp_path / "set") as writer:
        writer.append(Sample(exact.image, depth=exact.depth, camera=exact.camera))
    for inputs, options, message in (
        ((), {"fov": 200}, "between 0 and 180"),
        (box_scene.write_pair(tmp_path), {"fov": 60, "rig": rig}, "Leave out --fov"),
        ([tmp_path / "set"], {"fov": 60}, "Leave out --fov"),
        ([tmp_path / "set"], {"rig": rig}, "its own cameras"),
    ):
        with pytest.raises(InputError, match=message):
            Viewer(inputs, port=0, **options)


def test_advice_names_the_pages_controls():
    assert for_the_page("Give --baseline in metres.").endswith("use Known distance.")
    assert for_the_page("Pass a negative --min-disparity.").endswith("for the command line.")


def test_no_upload_outlives_the_viewer_or_leaves_its_folder(tmp_path, monkeypatch):
    command = [sys.executable, "-m", "playdepth", "view", "--port", "0"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    for ending, left_behind in (signal.SIGHUP, 0), (signal.SIGKILL, 1):
        with subprocess.Popen(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as viewer:
            assert b"The viewer is at" in viewer.stdout.readline()
            viewer.send_signal(ending)
        assert len(list(tmp_path.glob("playdepth-view-*"))) == left_behind
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    first, second = uploads.Uploads(), uploads.Uploads()
    assert len(list(tmp_path.glob("playdepth-view-*"))) == 2
    first.keep({"../../a.png": b"", "/b.png": b"", "..\\c.png": b""})
    first.close()
    second.close()
    assert list(tmp_path.iterdir()) == []


def test_the_server_stays_on_this_machine(monkeypatch):
    tunnels, bound, bind = [], [], socket.socket.bind
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *address: tunnels.append(address))
    monkeypatch.setattr(
        socket.socket, "bind", lambda self, to: bound.append(to[0]) or bind(self, to)
    )
    with Viewer(port=0) as viewer:
        assert bound == ["127.0.0.1"]
        assert viewer.server.request_share_url() is None
        assert _messages.ShareUrlRequest not in viewer.server._websock_server._incoming_handlers

        def first_message(origin):
            address, protocols = viewer.url.replace("http", "ws"), [f"viser-v{viser.__version__}"]
            with connect(address, origin=origin, subprotocols=protocols, proxy=None) as client:
                return client.recv(timeout=30)

        assert first_message(viewer.url)
        with pytest.raises(ConnectionClosed):
            first_message("https://elsewhere.example")
    assert tunnels == []


def test_a_click_picks_the_nearer_surface():
    points = np.array([[0, 0, 4], [0.004, 0, 2], [0.5, 0, 1]])
    assert pick(points, np.zeros(3), np.array([0, 0, 1]), 0.01) == 1
    assert pick(points, np.zeros(3), np.array([0, 1, 1]), 0.01) is None
