"""The viewer's controls, and what each one does."""

import html
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import numpy as np

from playdepth.core.depth_map import DEFAULT_MIN_CONFIDENCE, Status
from playdepth.estimators.by_name import MODELS, load
from playdepth.formats.images import shrunk
from playdepth.geometry import Kind, Rig
from playdepth.geometry.camera import check_fov
from playdepth.results.layers import LAYERS, check_layers
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError, PlaydepthError
from playdepth.viewer import clouds, text, uploads
from playdepth.viewer.canvas import Canvas
from playdepth.viewer.clouds import Cloud, Shown
from playdepth.viewer.server import HOST, LocalServer
from playdepth.viewer.subject import Subject

_AUTOMATIC = "automatic"
_USUAL_LAYER = "points.ply"
_WELCOME = "Drop a photo, a pair with its calibration, or a dataset's folder. Or open them below."
_STATUS = {
    Status.OK: ("Status: ok", ""),
    Status.DEGRADED: ("Status: degraded. Parts may be wrong or missing.", "color: #ffd43b"),
    Status.BLIND: ("Status: blind. Nothing was seen, so empty does not mean clear.", text.ERROR),
}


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
        check_fov(fov)
        if model is not None and model not in MODELS:
            load(model)  # a wrong name belongs in the terminal
        self._shown: Shown | None = None
        self._computed_for: tuple[Any, ...] = ()
        self._drawn_for: tuple[Any, ...] = ()
        self._framed_for: tuple[Any, ...] = ()
        with ExitStack() as stack:
            self._subject = subject = stack.enter_context(closing(Subject(inputs, rig)))
            if fov is not None and (rig or (subject.dataset and subject.dataset[0].camera)):
                raise InputError("The calibration gives the field of view. Leave out --fov.")
            # One thread does the work in the order of the user's actions: nothing needs a lock.
            self._worker = ThreadPoolExecutor(1, "playdepth-view")
            self.server = LocalServer(port, lambda name: self._do(_raise, uploads.too_large(name)))
            stack.callback(self.server.stop)
            stack.callback(self._worker.shutdown, cancel_futures=True)
            self.url = f"http://{HOST}:{self.server.get_port()}"
            self._canvas = Canvas(self.server)
            self._add_controls(model, fov)
            self._do(self._compute)
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def _add_controls(self, model: str | None, fov: float | None) -> None:
        gui, subject = self.server.gui, self._subject
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(380)
        script = f"const MAX_UPLOAD_BYTES = {uploads.MAX_UPLOAD_BYTES};\n"
        script += files(__package__).joinpath("drop.js").read_text(encoding="utf-8")
        gui.add_html(
            f'<iframe hidden srcdoc="{html.escape(f"<script>{script}</script>")}"></iframe>'
        )
        self._status = gui.add_html("")
        with gui.add_folder("Open"):
            self._parts = gui.add_html("")
            for label, receive in (
                ("Photo or left view", subject.open_left),
                ("Right view", subject.open_right),
                ("Calibration", subject.open_calibration),
            ):
                gui.add_upload_button(label).on_upload(partial(self._on_upload, receive))
            gui.add_button("Clear", color="gray").on_click(
                lambda _: self._do(self._open, subject.clear)
            )
            models = list(dict.fromkeys([_AUTOMATIC, *MODELS, model or _AUTOMATIC]))
            self._model = gui.add_dropdown("Model", models, initial_value=model or _AUTOMATIC)
            hint = "Horizontal, in degrees, if there is no calibration. 0 takes it from the photo."
            self._fov: Any = gui.add_number(
                "Field of view", fov or 0.0, min=0, max=180, step=1.0, hint=hint
            )
        with gui.add_folder("Look"):
            self._frame: Any = gui.add_slider("Frame", 0, 1, 1, 0, visible=False)
            self._steps = gui.add_button_group("Step", ("Previous", "Next"), visible=False)
            self._cloud = gui.add_dropdown("Show", ("prediction", "truth", "error"), visible=False)
            self._confidence: Any = gui.add_slider(
                "Least confidence", 0.0, 1.0, 0.01, 0.0, hint="0 shows filled pixels too."
            )
            self._ruler = gui.add_html("")
            hint = "In metres: between the ruler's two points, or the depth of its one."
            self._distance = gui.add_number(
                "Known distance", 1.0, min=0, step=0.001, hint=hint, visible=False
            )
            self._scale = gui.add_button("Set the scale", visible=False)
            self._picture = gui.add_image(np.zeros((1, 1, 3), np.uint8), visible=False)
        with gui.add_folder("Save"):
            self._layer: Any = gui.add_dropdown("Layer", [_USUAL_LAYER], disabled=True)
            self._save = gui.add_button("Download", disabled=True)

        for control in self._model, self._fov, self._frame:
            control.on_update(lambda _: self._do(self._compute_if_changed))
        for filter_ in self._cloud, self._confidence:
            filter_.on_update(lambda _: self._do(self._draw_if_changed))
        self._steps.on_click(self._on_step)
        self._scale.on_click(lambda event: self._do(self._set_scale, tell=event.client))
        self._save.on_click(lambda event: self._do(self._download, event.client, tell=event.client))
        self.server.scene.on_click()(lambda event: self._do(self._measure, event))

    def _do(self, action: Callable[..., None], *arguments: Any, tell: Any = None) -> None:
        """Queue an action. What goes wrong in it is said at the top of the panel.

        That may be scrolled out of sight, so the lower buttons `tell` their tab in a notice.
        """

        def guarded() -> None:
            try:
                action(*arguments)
            except Exception as error:
                expected = isinstance(error, PlaydepthError | OSError)
                message = self._worded(str(error) if expected else f"That failed: {error!r}")
                if tell:
                    tell.add_notification("Not done", message, color="red", auto_close_seconds=15)
                else:
                    self._status.content = text.paragraphs([message], text.ERROR)

        self._worker.submit(guarded)

    def _worded(self, message: str) -> str:
        return text.for_the_page(self._subject.uploads.as_named(message))

    def _say(self, *lines: str, style: str = "") -> None:
        self._status.content = text.paragraphs(map(self._worded, lines), style)

    async def _on_upload(self, receive: Callable[[str, bytes], None], event: Any) -> None:
        """A coroutine, so that viser calls it at once, before another upload replaces the value."""
        upload = event.target.value
        self._do(self._open, partial(receive, upload.name, upload.content))

    def _on_step(self, _: object) -> None:
        step = 1 if self._steps.value == "Next" else -1
        self._frame.value = (self._frame.value + step) % (self._frame.max + 1)

    def _open(self, change: Callable[[], None]) -> None:
        serial = self._subject.serial
        try:
            change()
        finally:
            self._list_parts()
        if self._subject.serial != serial:
            self._fov.value, self._frame.value = 0.0, 0
        self._compute()

    def _list_parts(self) -> None:
        lines = (f"{part}: {name}" for part, name in self._subject.parts().items())
        self._parts.content = text.paragraphs(map(self._worded, lines), "opacity: 0.7")

    @property
    def _settings(self) -> tuple[str | None, float | None, int]:
        model = None if self._model.value == _AUTOMATIC else self._model.value
        return model, self._fov.value or None, self._frame.value

    def _compute_if_changed(self) -> None:
        """A slider sends many values on its way, and only the last needs computing."""
        if self._settings != self._computed_for:
            self._compute()

    def _compute(self) -> None:
        subject, before, settings = self._subject, self._shown, self._settings
        if settings[2:] != self._computed_for[2:]:
            self._canvas.clear_ruler()
        self._shown, self._computed_for = None, settings
        self._say("Working...")
        self._list_parts()
        last = len(subject.dataset) - 1 if subject.dataset else 0
        self._frame.max = max(last, 1)
        self._frame.visible = self._steps.visible = last > 0
        try:
            self._shown = clouds.show(subject, *settings)
        finally:
            self._fit_controls(self._shown)
        if (shown := self._shown) is None:
            self._say("Now open the left view." if subject.right or subject.rig else _WELCOME)
            return
        stereo = _is_stereo(shown)
        if before is None or stereo != _is_stereo(before):
            self._confidence.value = DEFAULT_MIN_CONFIDENCE if stereo else 0.0
        # The camera moves only for other files, so that models and frames can be compared.
        reference = shown.clouds.get("truth", shown.clouds["prediction"]).result
        if (opened := (subject.serial, subject.right, subject.rig)) == self._framed_for:
            self._canvas.keep_view(reference)
        else:
            self._framed_for = opened
            self._canvas.clear_ruler()
            self._canvas.look_at(reference)
        self._draw(shown)

    def _fit_controls(self, shown: Shown | None) -> None:
        """Offer only what has an effect."""
        self._picture.visible = shown is not None
        self._layer.disabled = self._save.disabled = shown is None
        self._cloud.visible = shown is not None and len(shown.clouds) > 1
        self._fov.disabled = shown.calibrated if shown else self._subject.rig is not None
        if self._fov.disabled and self._fov.value:
            self._fov.value = 0.0
        relative = shown is not None and shown.clouds["prediction"].result.kind != Kind.METRIC
        self._distance.visible = self._scale.visible = relative and not self._subject.dataset
        if shown:
            self._picture.image = shrunk(shown.picture, 1024)
        else:  # an old cloud must not pass for the new input's
            self._canvas.clear()
            self._ruler.content = ""

    def _chosen(self, shown: Shown) -> tuple[Cloud, float | None]:
        """The cloud to show or save, and its least confidence."""
        cloud = shown.clouds.get(self._cloud.value, shown.clouds["prediction"])
        least = self._confidence.value
        return cloud, least if least or cloud.result.disparity is not None else None

    def _draw_if_changed(self) -> None:
        if self._shown and self._drawn_for != (self._cloud.value, self._confidence.value):
            self._draw(self._shown)

    def _draw(self, shown: Shown) -> None:
        self._drawn_for = self._cloud.value, self._confidence.value
        cloud, least = self._chosen(shown)
        result, layer = cloud.result, self._layer.value
        count = self._canvas.draw(result, least)
        self._layer.options = layers = [each for each in LAYERS if _can_save(result, each)]
        self._layer.value = layer if layer in layers else _USUAL_LAYER
        self._ruler.content = text.paragraphs([self._canvas.reading()], "font-weight: 600")
        status, style = _STATUS[result.status]
        notes = (*result.notes, *result.assumptions())
        self._say(cloud.title, f"{count:,} points. {status}", *cloud.lines, *notes, style=style)

    def _measure(self, event: Any) -> None:
        if self._shown:
            hit = self._canvas.measure(event.ray_origin, event.ray_direction)
            reading = self._canvas.reading() if hit else "There is no point there. Click the cloud."
            self._ruler.content = text.paragraphs([reading], "font-weight: 600")

    def _set_scale(self) -> None:
        ends, metres = self._canvas.ruler_pixels, self._distance.value
        if self._shown is None or not ends:
            raise InputError(
                "First click two points whose distance you know, or one of known depth."
            )
        cloud = self._shown.clouds["prediction"]
        result = cloud.result
        result = replace(
            result, notes=tuple(note for note in result.notes if note.code != "scaled")
        )
        if len(ends) == 2:
            result = result.with_length(ends[0], ends[1], metres)
        else:
            result = result.in_metres({ends[0]: metres})
        self._shown = replace(self._shown, clouds={"prediction": replace(cloud, result=result)})
        self._canvas.keep_view(result)
        self._draw(self._shown)

    def _download(self, client: Any) -> None:
        if self._shown is None:
            raise InputError("There is nothing to download yet. Open a photo or a pair.")
        (cloud, least), layer = self._chosen(self._shown), self._layer.value
        with tempfile.TemporaryDirectory() as folder:
            (path,) = cloud.result.save(folder, layer, min_confidence=least)
            content = path.read_bytes()
        client.send_file_download(f"{cloud.stem}.{layer}", content, save_immediately=True)


def _is_stereo(shown: Shown) -> bool:
    return shown.clouds["prediction"].result.disparity is not None


def _can_save(result: Prediction, layer: str) -> bool:
    try:
        check_layers(result, [layer])
    except InputError:
        return False
    return True


def _raise(error: Exception) -> None:
    raise error
