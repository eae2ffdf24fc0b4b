"""The viewer in headless Chromium. $PLAYDEPTH_SCREENSHOTS names a folder to keep pictures in."""

import io
import os
import re
import shutil
import socket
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

from playdepth import Sample
from playdepth.datasets import DatasetWriter
from playdepth.viewer import server
from playdepth.viewer.page import Viewer
from playdepth.viewer.scene import pick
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
        expect(page.get_by_text("Right view")).to_be_visible()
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
        upload(page, 1, "right.png", right)
        upload(page, 0, name, left)
        expect(status(page)).to_contain_text(f"sgm: {name}, right.png, calib.txt")
        expect(status(page)).to_contain_text(re.compile(r"1\d,\d{3} points"))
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

        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        cloud = trimesh.load(download.value.path(), file_type="ply")
        assert np.median(cloud.vertices[:, 2]) == pytest.approx(4, rel=0.04)


def test_dropped_files_open_and_bad_ones_get_a_message(visit, tmp_path, monkeypatch):
    files = {path.name: list(path.read_bytes()) for path in box_scene.write_pair(tmp_path)[::-1]}
    files["calib.txt"] = list(box_scene.CALIBRATION.encode())
    drop = """files => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of Object.entries(files))
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    monkeypatch.setattr(server, "MAX_UPLOAD_BYTES", 1_000_000)
    with Viewer(model="sgm", port=0) as viewer:
        page = visit(viewer)
        upload(page, 0, "<b>notes</b>.png", b"not an image")
        expect(status(page)).to_contain_text("<b>notes</b>.png is not an image")
        upload(page, 0, "huge.png", bytes(2_000_000))
        expect(status(page)).to_contain_text("huge.png is 2 MB")
        screenshot(page, "oversized")
        page.evaluate(drop, files)
        expect(status(page)).to_contain_text("sgm: left.png, right.png, calib.txt")


def test_step_through_a_dataset(visit, tmp_path):
    exact = box_scene.exact()
    with DatasetWriter(tmp_path / "set", {"source": "import"}) as writer:
        for seed in 0, 1:
            views = box_scene.pair(seed=seed)
            writer.append(Sample(*views, exact.depth, camera=exact.camera, rig=exact.rig))
    with Viewer([tmp_path / "set"], model="sgm", port=0) as viewer:
        page = visit(viewer)
        expect(status(page)).to_contain_text(re.compile(r"disparity error.*: 0\.\d"))
        page.get_by_role("button", name="Next").click()
        expect(status(page)).to_contain_text(re.compile("sgm: 0*1"))
        page.get_by_label("Show", exact=True).first.click()
        page.get_by_role("option", name="truth").click()
        expect(status(page)).to_contain_text("19,200 points")
        screenshot(page, "dataset")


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
    assert pick(points, np.zeros(3), np.array([0, 0, 1]), 0.01)[2] == 2
    assert pick(points, np.zeros(3), np.array([0, 1, 1]), 0.01) is None
