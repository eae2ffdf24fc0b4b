"""Noticing a camera that repeats its last picture while the other one moves on.

Such a pair can pass every other check, since a pan looks just like a change of disparity.
"""

import cv2
import numpy as np

from playdepth.geometry.arrays import Grey, Image

_SAMPLES_ACROSS = 160
_CODEC_NOISE = 0.75
"""Grey levels by which a repeated picture may differ, on average. A sensor's noise is more."""
_MOVED_LEVELS, _MOVED_SHARE = 6, 0.15
"""A view has moved if this share of it differs by more than that."""
_LOPSIDED = 4
"""How many times as much the other view must have changed."""


class FreezeWatch:
    """Call it with each pair of one size in turn. It names the view that is frozen, if one is."""

    def __init__(self) -> None:
        self._last: list[Grey] | None = None
        self._in_step: list[Grey] | None = None
        """The last pair in which both views were new. None while both stand exactly still."""
        self._frozen: int | None = None

    def __call__(self, left: Image, right: Image) -> str | None:
        step = max(1, left.shape[1] // _SAMPLES_ACROSS)
        views = [view[::step, ::step, 1].copy() for view in (left, right)]
        last, self._last = self._last, views
        if last is None or last[0].shape != views[0].shape:
            self._in_step = self._frozen = None
            return None
        changes = [cv2.mean(cv2.absdiff(*each))[0] for each in zip(views, last, strict=True)]
        stiller = int(changes[1] < changes[0])
        repeats = changes[stiller] <= min(_CODEC_NOISE, changes[1 - stiller] / _LOPSIDED)

        # Once frozen, a view stays so until it catches up, even if the other one stops too.
        suspect = stiller if self._frozen is None and repeats else self._frozen
        if self._left_behind(views, suspect):
            self._frozen = suspect
        elif self._frozen is not None:
            # This frame is lost too: a recorder may fill a gap with the picture that follows it.
            self._frozen, self._in_step = None, views
        else:
            if not repeats or not any(changes):
                self._in_step = views if any(changes) else None
            return None
        return "second" if suspect else "first"

    def _left_behind(self, views: list[Grey], suspect: int | None) -> bool:
        if suspect is None or self._in_step is None:
            return False
        moved = [
            np.mean(cv2.absdiff(*each) > _MOVED_LEVELS)
            for each in zip(views, self._in_step, strict=True)
        ]
        return bool(moved[1 - suspect] > max(_MOVED_SHARE, _LOPSIDED * moved[suspect]))
