"""The passes over every pixel: what it sees, its colour, and the smoothing of edges."""

import math

import numpy as np

from playdepth.world.render.beam import RAYS, TILE, Beam, trace_beam
from playdepth.world.render.bvh import FAR
from playdepth.world.render.floats import (
    Floats,
    called,
    dot,
    hot,
    inlined,
    lane,
    load4,
    pack,
    store4,
    upper,
)
from playdepth.world.render.gather import (
    SKY_DEPTH,
    incoming,
    lifted,
    light_at,
    pixel_ray,
    sees_sun,
)
from playdepth.world.render.lights import clear_sky, cloudy_sky, highlight, lamp_beams, lamp_colour
from playdepth.world.render.surface import albedo_at, normal_at
from playdepth.world.render.tables import (
    BOX,
    COATING,
    GRIME_TEXTURE,
    SHAPE,
    Eye,
    Geometry,
    Light,
    Surfaces,
)
from playdepth.world.render.texels import sample
from playdepth.world.render.trace import MISS, material_of, nearest
from playdepth.world.render.vectors import brightness, mix, unit, with_fourth

_FAINTEST_REFLECTION = 0.03


@inlined
def _facet(geometry: Geometry, part: int, face: int) -> int:
    """A number shared by the pixels of a mesh's material or a box's side; `>> 2` is the part."""
    if part == MISS:
        return 4 * part
    is_box = geometry.parts[part, SHAPE, 3] == BOX
    return 4 * part + (face if is_box else material_of(geometry, part, face) & 3)


@hot
def look(
    geometry: Geometry,
    corners: np.ndarray,
    eye: Eye,
    beam: Beam,
    seen: np.ndarray,
    facets: np.ndarray,
    faces: np.ndarray,
) -> None:
    """Cast one ray through each pixel's centre, for its normal, depth, shade, facet and face."""
    origin, (height, width) = load4(eye.position, 0), facets.shape
    for top in range(0, height, TILE):
        for left in range(0, width, TILE):
            for ray in range(RAYS):
                y, x = top + ray // TILE, left + ray % TILE
                store4(beam.directions, ray, pixel_ray(eye, float(x), float(y)))
                beam.reaches[ray], beam.parts[ray], beam.faces[ray] = SKY_DEPTH, MISS, 0
            trace_beam(geometry, origin, beam)
            for ray in range(RAYS):
                y, x = top + ray // TILE, left + ray % TILE
                if y >= height or x >= width:
                    continue
                part, face = beam.parts[ray], beam.faces[ray]
                direction = load4(beam.directions, ray)
                normal = pack(0.0, 0.0, 0.0, 0.0)
                if part != MISS:
                    normal = normal_at(geometry, corners, part, face, origin, direction)
                store4(seen, (y, x), with_fourth(normal, beam.reaches[ray]))
                seen[y, x, 4] = lane(normal, 3)
                facets[y, x], faces[y, x] = _facet(geometry, part, face), face


@inlined
def _through_air(light: Light, colour: Floats, heading: Floats, distance: float) -> Floats:
    if not light.fog:
        return colour
    return mix(clear_sky(light, heading), colour, math.exp(-light.fog * distance))


@inlined
def _glow(light: Light, finish: np.ndarray) -> float:
    return finish.glow * light.lamp_glow + finish.daylit * light.day_glow  # type: ignore[attr-defined]


@called
def _glimpse(
    geometry: Geometry,
    surfaces: Surfaces,
    light: Light,
    point: Floats,
    heading: Floats,
    width: float,
    spread: float,
) -> Floats:
    """What shows in a reflection or through glass, along a beam that widens by `spread`."""
    distance, part, face = nearest(geometry, point, heading, FAR)
    if part == MISS:
        return cloudy_sky(light, heading, spread)
    normal = normal_at(geometry, surfaces.corners, part, face, point, heading)
    point += heading * distance
    width += spread * distance
    albedo = albedo_at(geometry, surfaces, part, face, point, normal, heading, width)
    glow = _glow(light, surfaces.finishes[material_of(geometry, part, face)])
    colour = albedo * (incoming(geometry, light, point, normal, -1.0, 0.9) + glow)
    return _through_air(light, colour, heading, distance)


@inlined
def _is_shadow_edge(sunlit: np.ndarray, x: int, y: int) -> bool:
    top, left = y // 2, x // 2
    bottom, right = min(top + 1, sunlit.shape[0] - 1), min(left + 1, sunlit.shape[1] - 1)
    lit = sunlit[top, left] + sunlit[top, right] + sunlit[bottom, left] + sunlit[bottom, right]
    return 0 < lit < 4


@hot
def shade(
    geometry: Geometry,
    surfaces: Surfaces,
    light: Light,
    eye: Eye,
    seen: np.ndarray,
    facets: np.ndarray,
    faces: np.ndarray,
    lattice: np.ndarray,
    sunlit: np.ndarray,
    sharpness: np.ndarray,
    colours: np.ndarray,
) -> None:
    """Each pixel's radiance."""
    sun, toward_sun = load4(light.sun, 0), load4(light.sun_direction, 0)
    spread = math.sqrt(dot(load4(eye.right, 0), load4(eye.right, 0)))
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            ray = pixel_ray(eye, float(x), float(y))
            length = math.sqrt(dot(ray, ray))
            heading = ray / length
            part, face = np.int64(facets[y, x] >> 2), np.int64(faces[y, x])
            if part == MISS:
                store4(colours, (y, x), cloudy_sky(light, heading, spread))
                continue
            finish = surfaces.finishes[material_of(geometry, part, face)]
            here = load4(seen, (y, x))
            depth, normal = lane(here, 3), with_fourth(here, float(seen[y, x, 4]))
            point, above = load4(eye.position, 0) + ray * depth, lifted(eye, ray, here)
            width = spread * depth
            albedo = albedo_at(geometry, surfaces, part, face, point, normal, heading, width)
            bounce = light_at(eye, seen, lattice, x, y)
            shadows = upper(bounce)
            openness, lamp_share, sun_share = lane(shadows, 0), lane(shadows, 1), lane(shadows, 2)
            sharp = float(sharpness[y // 2, x // 2])
            if sharp and light.sun_size < 0.03:  # such shadows are finer than the lattice
                lit = sunlit[y // 2, x // 2] != 0
                if (x | y) & 1 and _is_shadow_edge(sunlit, x, y):
                    lit = sees_sun(geometry, light, above, here, pack(0.0, 0.0, 0.0, 0.0))
                sun_share += sharp * (lit - sun_share)

            mirror, ripple = float(finish.mirror), float(finish.ripple)
            if light.wetness and finish.grime and lane(normal, 1) > 0.95:
                puddle = light.wetness * min(max(3.6 - 6 * lane(albedo, 3), 0.25), 1.0)
                albedo *= 1 - 0.55 * puddle
                mirror, ripple = max(mirror, 0.03 * puddle), max(ripple, 0.1 * (1.05 - puddle))
            if ripple:
                u, v = lane(point, 0) * 0.1 + lane(point, 1) * 0.2, lane(point, 2) * 0.16
                waves = sample(
                    geometry.texels, np.int64(GRIME_TEXTURE), u, v, 0.0, 0.0, width * 0.3
                )
                normal = unit(
                    normal + pack(lane(waves, 1) - 0.5, 0, lane(waves, 2) - 0.5, 0) * ripple
                )
            facing = max(-dot(normal, heading), 0.0)
            mirrored = heading + normal * (2 * facing)

            shares, to_x, to_y, to_z = lamp_beams(light.lamps, point, normal)
            shares *= lamp_share
            sunlight = sun * (sun_share * max(dot(normal, toward_sun), 0.0))
            bounce *= 0.3 + 0.7 * openness
            colour = lamp_colour(light.lamps, shares) + sunlight + bounce
            colour = albedo * (colour * (1 - 0.75 * finish.metal) + _glow(light, finish))

            grazing = (1 - facing) ** 5
            tint = mix(pack(1.0, 1.0, 1.0, 0.0), albedo, float(finish.metal))
            if finish.gloss:
                aligned = to_x * lane(mirrored, 0) + to_y * lane(mirrored, 1)
                aligned += to_z * lane(mirrored, 2)
                shine = float(finish.shine)
                gleam = lamp_colour(light.lamps, shares * highlight(aligned, min(shine, 90.0)))
                gleam += sunlight * highlight(dot(mirrored, toward_sun), shine) + bounce * 0.25
                colour += gleam * tint * (finish.gloss * (1 + 4 * grazing))
            if finish.clear:
                # A second step clears the far face of the pane.
                beyond = point + heading * (0.012 / max(facing, 0.1))
                behind = _glimpse(geometry, surfaces, light, beyond, heading, width, spread)
                colour = mix(colour, behind, float(finish.clear))
            # Fresnel's rise at grazing angles, held down on weak, slightly rough mirrors.
            reflected = mirror + (min(20 * mirror, 1.0) - mirror) * grazing
            if reflected > _FAINTEST_REFLECTION:
                blur = spread + 2.0 / finish.shine
                image = _glimpse(geometry, surfaces, light, above, mirrored, width, blur)
                colour = mix(colour, image * tint, reflected - _FAINTEST_REFLECTION)
            store4(colours, (y, x), _through_air(light, colour, heading, depth * length))


@called
def _crossing(
    geometry: Geometry,
    eye: Eye,
    ray: Floats,
    step: Floats,
    a: int,
    b: int,
    depths: tuple,
    rays: int,
) -> float:
    """Where facet `a` gives way to facet `b` along a step of one pixel, by bisection.

    Where a mesh passes in front of itself they are the same, and their `depths` tell them apart.
    """
    share, reach = 0.5, 0.25
    for _ in range(rays):
        depth, part, face = nearest(geometry, load4(eye.position, 0), ray + step * share, SKY_DEPTH)
        facet = _facet(geometry, part, face)
        if facet != a and facet != b:
            break
        on_a = facet == a if a != b else abs(depth - depths[0]) < abs(depth - depths[1])
        share += reach if on_a else -reach
        reach /= 2
    return share


@hot
def smooth_edges(
    geometry: Geometry,
    eye: Eye,
    seen: np.ndarray,
    facets: np.ndarray,
    colours: np.ndarray,
    smoothed: np.ndarray,
) -> None:
    """Anti-alias: find the edge between unlike neighbours, and share their colours by it.

    `smoothed` starts as a copy of `colours`, and its fourth lane ends as the sum of the weights.
    """
    height, width = facets.shape
    for y in range(height):
        for x in range(width):
            for dx, dy in ((1, 0), (0, 1)):
                if x + dx == width or y + dy == height:
                    continue
                a, b = np.int64(facets[y, x]), np.int64(facets[y + dy, x + dx])
                shade_a, shade_b = seen[y, x, 4], seen[y + dy, x + dx, 4]
                bend = dot(load4(seen, (y, x)), load4(seen, (y + dy, x + dx)))
                depths = seen[y, x, 3], seen[y + dy, x + dx, 3]
                apart = a != b or (
                    abs(depths[0] - depths[1]) > 0.015 * depths[0]
                    and geometry.parts[a >> 2, COATING, 3] != 0
                )
                if not apart and (a < 0 or (bend > 0.85 and abs(shade_a - shade_b) < 0.04)):
                    continue
                # Leaves have shades of their own. Their many ragged edges get fewer rays.
                rays = (
                    2 - (a >= 0 and abs(shade_a - 1) > 0.01) - (b >= 0 and abs(shade_b - 1) > 0.01)
                )
                first, second = load4(colours, (y, x)), load4(colours, (y + dy, x + dx))
                contrast = abs(brightness(first - second)) / (brightness(first + second) + 1e-9)
                share = 0.5
                if apart and contrast > 0.1:
                    step = load4(eye.right, 0) * dx + load4(eye.down, 0) * dy
                    ray = pixel_ray(eye, float(x), float(y))
                    share = _crossing(geometry, eye, ray, step, a, b, depths, rays)
                # The part of a tent filter, one pixel in radius, that lies beyond the edge.
                spill, back = 0.5 * (1 - share) ** 2, 0.5 * share**2
                to_first = with_fourth(second, 1.0) * (spill / (1 - spill))
                to_second = with_fourth(first, 1.0) * (back / (1 - back))
                store4(smoothed, (y, x), load4(smoothed, (y, x)) + to_first)
                store4(smoothed, (y + dy, x + dx), load4(smoothed, (y + dy, x + dx)) + to_second)
    for y in range(height):
        for x in range(width):
            store4(smoothed, (y, x), load4(smoothed, (y, x)) / smoothed[y, x, 3])
