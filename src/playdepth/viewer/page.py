"""The viewer's controls, and what each one does."""

import html
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import numpy as np

from playdepth.core.depth_map import DEFAULT_MIN_CONFIDENCE
from playdepth.estimators.by_name import MODELS, load
from playdepth.formats.images import shrunk
from playdepth.geometry import Rig
from playdepth.results.layers import LAYERS
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import PlaydepthError
from playdepth.viewer.scene import Scene
from playdepth.viewer.server import HOST, MAX_UPLOAD_BYTES, LocalServer
from playdepth.viewer.subject import Shown, Subject

_AUTOMATIC = "automatic"
_WELCOME = "Drop a photo here, or a pair with its calibration, or open them below."
_RULER_HINT = "Click two points to measure."
_ERROR_STYLE = "color: #ff8787"


class Viewer:
    """Serves the page until it is closed. Every tab shows the same subject."""

    def __init__(
        self,
        inputs: Sequence[Path] = (),
        *,
        rig: Rig | None = None,
        fov: float | None = None,
        model: str | None = None,
        port: int = 8080,
    ) -> None:
        if model is not None and model not in MODELS:
            load(model)  # a wrong name belongs in the terminal
        self._subject = Subject(inputs, rig)
        self._shown: Shown | None = None
        self._computed_for: tuple[Any, ...] = ()
        self._drawn_for: tuple[Any, ...] = ()
        # One thread does the work in the order of the user's actions, so nothing needs a lock.
        self._worker = ThreadPoolExecutor(1, "playdepth-view")
        self.server = LocalServer(port, self._refuse_oversized)
        self.url = f"http://{HOST}:{self.server.get_port()}"
        self._scene = Scene(self.server)
        self._add_controls(model, fov)
        self._do(self._compute)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.shutdown(cancel_futures=True)
        self.server.stop()
        self._subject.close()

    def _add_controls(self, model: str | None, fov: float | None) -> None:
        gui, subject = self.server.gui, self._subject
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(380)
        script = files(__package__).joinpath("drop.js").read_text(encoding="utf-8")
        gui.add_html(
            f'<iframe hidden srcdoc="{html.escape(f"<script>{script}</script>")}"></iframe>'
        )
        self._status = gui.add_html("")
        with gui.add_folder("Open"):
            for label, receive in (
                ("Photo or left view", subject.open_left),
                ("Right view", subject.open_right),
                ("Calibration", subject.open_calibration),
            ):
                gui.add_upload_button(label).on_upload(partial(self._on_upload, receive))
            gui.add_button("Clear", color="gray").on_click(lambda _: self._do(self._clear))
            models = list(dict.fromkeys([_AUTOMATIC, *MODELS, model or _AUTOMATIC]))
            self._model = gui.add_dropdown("Model", models, initial_value=model or _AUTOMATIC)
            self._fov = gui.add_number(
                "Field of view",
                fov or 0.0,
                min=0,
                max=179,
                step=1.0,
                hint="Horizontal, in degrees. 0 takes it from the calibration or the photo.",
            )
        with gui.add_folder("Look"):
            last = subject.frame_count - 1
            self._frame: Any = gui.add_slider("Frame", 0, max(last, 1), 1, 0, visible=last > 0)
            self._steps = gui.add_button_group("Step", ("Previous", "Next"), visible=last > 0)
            self._cloud = gui.add_dropdown("Show", ("prediction", "truth", "error"), visible=False)
            self._confidence: Any = gui.add_slider(
                "Least confidence", 0.0, 1.0, 0.01, 0.0, hint="0 shows filled pixels too."
            )
            self._ruler = gui.add_html("")
            self._picture = gui.add_image(np.zeros((1, 1, 3), np.uint8), visible=False)
        with gui.add_folder("Save"):
            self._layer = gui.add_dropdown("Layer", list(LAYERS), initial_value="points.ply")
            gui.add_button("Download").on_click(
                lambda event: self._do(self._download, event.client)
            )

        for control in self._model, self._fov, self._frame:
            control.on_update(lambda _: self._do(self._compute_if_changed))
        for filter_ in self._cloud, self._confidence:
            filter_.on_update(lambda _: self._do(self._draw_if_changed))
        self._steps.on_click(self._on_step)
        self.server.scene.on_click()(lambda event: self._do(self._measure, event))

    def _do(self, action: Callable[..., None], *arguments: Any) -> None:
        """Queue an action. Whatever goes wrong in it is said in the page."""

        def guarded() -> None:
            try:
                action(*arguments)
            except (PlaydepthError, OSError) as error:
                self._say(str(error), style=_ERROR_STYLE)
            except Exception as error:
                self._say(f"That failed: {error!r}", style=_ERROR_STYLE)

        self._worker.submit(guarded)

    def _say(self, *lines: str, style: str = "") -> None:
        self._status.content = _paragraphs(map(self._subject.as_named, lines), style)

    async def _on_upload(self, receive: Callable[[str, bytes], None], event: Any) -> None:
        """A coroutine, so that viser calls it at once, before another upload replaces the value."""
        upload = event.target.value

        def open_file() -> None:
            receive(upload.name, upload.content)
            self._compute()

        self._do(open_file)

    def _on_step(self, _: object) -> None:
        step = 1 if self._steps.value == "Next" else -1
        self._frame.value = (self._frame.value + step) % self._subject.frame_count

    def _refuse_oversized(self, name: str, size: int) -> None:
        text = (
            f"{name} is {size / 1e6:.0f} MB, and the limit for an upload is "
            f"{MAX_UPLOAD_BYTES / 1e6:.0f} MB. Make it smaller, or name it on the command line."
        )
        self._do(partial(self._say, text, style=_ERROR_STYLE))

    def _clear(self) -> None:
        self._subject.clear()
        self._compute()

    @property
    def _settings(self) -> tuple[str | None, float | None, int]:
        model = None if self._model.value == _AUTOMATIC else self._model.value
        return model, self._fov.value or None, self._frame.value

    def _compute_if_changed(self) -> None:
        """A slider sends many values on its way, and only the last needs computing."""
        if self._settings != self._computed_for:
            self._compute()

    def _compute(self) -> None:
        before, self._shown, self._computed_for = self._shown, None, self._settings
        self._say("Working...")
        try:
            self._shown = self._subject.show(*self._settings)
        finally:
            if self._shown is None:  # an old cloud must not pass for the new input's
                self._scene.clear()
                self._picture.visible, self._ruler.content = False, ""
        self._frame.visible = self._steps.visible = self._subject.frame_count > 1
        if self._shown is None:
            self._say(_WELCOME)
            return
        self._cloud.visible = len(self._shown.clouds) > 1
        self._picture.image, self._picture.visible = shrunk(self._shown.picture, 1024), True
        stereo = _is_stereo(self._shown)
        if before is None or stereo != _is_stereo(before):
            self._confidence.value = DEFAULT_MIN_CONFIDENCE if stereo else 0.0
        self._scene.look_at(self._shown.clouds["prediction"])
        self._draw(self._shown)

    def _chosen(self, shown: Shown) -> tuple[Prediction, float | None]:
        """The cloud to show or save, and its least confidence."""
        result = shown.clouds.get(self._cloud.value, shown.clouds["prediction"])
        least = self._confidence.value
        return result, least if least or result.disparity is not None else None

    def _draw_if_changed(self) -> None:
        if self._shown and self._drawn_for != (self._cloud.value, self._confidence.value):
            self._draw(self._shown)

    def _draw(self, shown: Shown) -> None:
        self._drawn_for = self._cloud.value, self._confidence.value
        result, least = self._chosen(shown)
        count = self._scene.draw(result, least)
        notes = (*result.notes, *result.assumptions())
        self._say(shown.title, f"{count:,} points", *shown.lines, *notes)
        self._ruler.content = _paragraphs([_RULER_HINT])

    def _measure(self, event: Any) -> None:
        if self._shown:
            reading = self._scene.measure(event.ray_origin, event.ray_direction)
            self._ruler.content = _paragraphs([reading], "font-weight: 600")

    def _download(self, client: Any) -> None:
        if self._shown is None:
            raise PlaydepthError("There is nothing to download yet. Open a photo or a pair.")
        result, least = self._chosen(self._shown)
        layer = self._layer.value
        with tempfile.TemporaryDirectory() as folder:
            (path,) = result.save(folder, layer, min_confidence=least)
            content = path.read_bytes()
        client.send_file_download(f"{self._shown.stem}.{layer}", content, save_immediately=True)


def _is_stereo(shown: Shown) -> bool:
    return shown.clouds["prediction"].disparity is not None


def _paragraphs(lines: Iterable[str], style: str = "") -> str:
    """Lines as HTML. They hold file names, so all of it is escaped."""
    text = "".join(f'<p style="margin: 0 0 0.4em">{html.escape(line)}</p>' for line in lines)
    layout = "padding: 0.3em 0.8em; font-size: 0.85em; overflow-wrap: anywhere"
    return f'<div role="status" style="{layout}; {style}">{text}</div>'
