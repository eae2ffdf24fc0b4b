"""A layer of a sequence as a folder of numbered files."""

from typing import Any

from playdepth.formats.maps import read_png16, write_npy
from playdepth.outputs.writer import Target, Writer
from playdepth.results.layers import LAYERS, Layers
from playdepth.results.overflow import MILLIMETRES, Loss
from playdepth.video.stream import DepthFrame

_FRAMES_TO_JUDGE = 30
"""A named PNG that has lost most of these is refused then, and not hours later."""


class FrameFiles(Writer):
    def add(self, frame: DepthFrame, of: Layers) -> None:
        LAYERS[self.layer](self.target.frame_path(self.layer, frame.number), of)


class Png16Frames(FrameFiles):
    """A PNG that cannot hold every value. The usual `depth.png` then gets NPY files beside it."""

    def __init__(self, target: Target, layer: str) -> None:
        super().__init__(target, layer)
        self._total, self._count = Loss(layer), 0
        self._widened = self._given_up = False

    def add(self, frame: DepthFrame, of: Layers) -> None:
        loss = of.loss(self.layer)
        self._total, self._count = self._total + loss, self._count + 1
        if self.target.named and self._count == _FRAMES_TO_JUDGE:
            self._total.refuse_if_most()
        if not self.target.named and loss.matters:
            self._widen(frame, give_up=loss.is_most)
        if self._widened:
            write_npy(self.target.frame_path(loss.wider, frame.number), of.depth)
        if not self._given_up:
            super().add(frame, of)

    def finish(self, facts: dict[str, Any]) -> None:
        if self.target.named and not self.target.source.live:
            self._total.refuse_if_most()
        if self._widened or self._total.matters:
            facts["notes"].append(self._total.note(kept=self._widened).as_dict())

    def _widen(self, frame: DepthFrame, *, give_up: bool) -> None:
        """Earlier frames change too, so that each file type is complete. Live ones stay."""
        folder = self.target.frame_path(self.layer, frame.number).parent
        changes = not self._widened or (give_up and not self._given_up)
        for png in list(folder.glob("*.png")) if changes and not self.target.source.live else ():
            if not self._widened:
                write_npy(png.with_suffix(".npy"), read_png16(png, scale=MILLIMETRES))
            if give_up:
                png.unlink()
        self._widened, self._given_up = True, self._given_up or give_up
