"""Which passes of a frame hold the scene's depth, and its colour before the HUD."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile

from playdepth.capture.passes import NO_IMAGE, WINDOW, Action, Pass
from playdepth.capture.projection import Projection, find_projection, has_projection

_LEAST_SHARE_OF_WINDOW = 0.2
_MOST_DISPLAY_BITS = 10


@dataclass(frozen=True)
class ScenePasses:
    """The passes that draw the 3D scene, as against shadow maps, effects and the HUD."""

    passes: list[Pass]
    """The depth-tested passes that share the scene's z-buffer, up to `colour`."""
    main: Pass
    """The one that wrote the most."""
    depth: Pass
    """The pass after which the z-buffer is complete."""
    colour: Pass
    """The pass after which the picture is complete, and nothing is drawn over it."""
    projection: Projection | None


def find_scene(passes: list[Pass]) -> ScenePasses | None:
    """None for a frame with no 3D scene, such as a menu or a loading screen."""
    on_window = [each for each in passes if each.colour == WINDOW and each.action != Action.CLEAR]
    window = max(on_window, key=lambda each: each.area, default=None)
    candidates = [
        (group, _projection(group))
        for group in _depth_groups(passes)
        if any(each.writes for each in group)
        and any(each.colour != NO_IMAGE for each in group)  # shadow maps have no colour
        and group[0].area >= max(1, _LEAST_SHARE_OF_WINDOW * (window.area if window else 0))
    ]
    if not candidates:
        return None

    def rank(candidate: tuple[list[Pass], Projection | None]) -> tuple[int, ...]:
        group, projection = candidate
        like_window = window is not None and abs(_aspect(group[0]) / _aspect(window) - 1) < 0.05
        return projection is not None, like_window, group[0].area, sum(p.writes for p in group)

    group, projection = max(candidates, key=rank)
    main = _main_pass(group)
    last = next(each for each in reversed(group) if _is_scenery(each, main, projection))
    colour = _last_colour_pass(passes[passes.index(last) :])
    group = [each for each in group if passes.index(each) <= passes.index(colour)]
    writers = [each for each in group if each.writes]
    return ScenePasses(group, main, writers[-1], colour, projection) if writers else None


def is_held_item(drawn: Pass, main: Pass) -> bool:
    """Games squeeze a first-person weapon into the near end of the range, to keep it in front."""
    near_end = max(main.depth_range) if main.reversed else min(main.depth_range)
    return drawn.depth_span < 0.9 * main.depth_span and near_end in drawn.depth_range


def _aspect(drawn: Pass) -> float:
    return drawn.size[0] / max(1, drawn.size[1])


def _depth_groups(passes: list[Pass]) -> list[list[Pass]]:
    """Depth-tested passes, grouped by viewport and by z-buffer between two clears of it."""
    contents: dict[int, object] = defaultdict(object)
    groups = defaultdict(list)
    for each in passes:
        if each.action == Action.CLEAR:
            contents[each.depth] = object()
        elif each.source_depth != NO_IMAGE:
            contents[each.depth] = contents[each.source_depth]
        elif each.depth_test and each.depth != NO_IMAGE:
            groups[contents[each.depth], each.viewport].append(each)
    return list(groups.values())


def _main_pass(group: list[Pass]) -> Pass:
    """The busiest pass with the widest depth range that is written to."""
    return max(group, key=lambda each: (each.writes > 0, each.depth_span, each.writes))


def _projection(group: list[Pass]) -> Projection | None:
    main = _main_pass(group)
    uniforms = (u for each in group if each.depth_range == main.depth_range for u in each.uniforms)
    backwards = main.reversed != (main.depth_range[0] > main.depth_range[1])
    return find_projection(uniforms, aspect=_aspect(main), reversed=backwards)


def _is_scenery(drawn: Pass, main: Pass, projection: Projection | None) -> bool:
    """False for a weapon, and for a HUD that leaves the depth test on."""
    if is_held_item(drawn, main):
        return False
    return projection is None or has_projection(drawn.uniforms, projection)


def _last_colour_pass(passes: list[Pass]) -> Pass:
    """Follow the picture from the scene's last pass, `passes[0]`, through any post-processing."""
    painted = [p for p in passes[1:] if p.action != Action.CLEAR and p.colour != NO_IMAGE]
    painted.insert(0, passes[0])
    shown = next((each for each in painted if each.colour == WINDOW), None)
    offscreen = painted[: painted.index(shown)] if shown else painted
    offscreen = [each for each in offscreen if each.size == passes[0].size]
    if shown and (clean := _before_overlays(offscreen, shown.source_colour)):
        return clean
    if shown and shown.size == passes[0].size:
        return shown
    return _last_run(offscreen, offscreen[-1].colour)[0]


def _before_overlays(passes: list[Pass], image: int) -> Pass | None:
    """If a HUD went onto `image`, or onto what it was made from, the pass before that."""
    run = _last_run(passes, image)
    if not run or run[0].colour_bits > _MOST_DISPLAY_BITS:
        return None
    earlier = _before_overlays(passes[: passes.index(run[0])], run[0].source_colour)
    # Deferred lights are added to the picture; a HUD covers it.
    lit = [run[0], *takewhile(lambda each: each.additive, run[1:])]
    return earlier or (lit[-1] if len(lit) < len(run) else None)


def _last_run(passes: list[Pass], image: int) -> list[Pass]:
    """The last passes in a row that paint `image`."""
    run: list[Pass] = []
    for each in reversed(passes):
        if each.colour == image:
            run.insert(0, each)
        elif run:
            break
    return run
