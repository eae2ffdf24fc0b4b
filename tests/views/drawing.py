"""A plain rasteriser for meshes, which shares nothing with the synthesiser."""

import cv2
import numba
import numpy as np


def draw(meshes, yaw=0, pitch=0, pivot=1, side=400):
    """The picture, and where anything was drawn, after an orbit in degrees about a point ahead."""
    camera = next(iter(meshes)).vertices.camera
    zoom = min(1, side / max(camera.width, camera.height))
    camera = camera.resized(round(camera.width * zoom), round(camera.height * zoom))
    picture = np.full((camera.height, camera.width, 3), (255, 0, 255), np.uint8)
    nearness = np.zeros(picture.shape[:2])
    turn, centre = cv2.Rodrigues(np.radians([pitch, yaw, 0.0]))[0], np.array([0, 0, pivot])
    for mesh in meshes:
        points = (mesh.vertices.points - centre) @ turn + centre
        rows, columns = np.divmod(mesh.vertices.pixels, mesh.texture.shape[1])
        corners = np.column_stack([points @ camera.matrix.T, columns, rows])
        _rasterise(corners, mesh.triangles, mesh.texture, picture, nearness)
    return picture, nearness > 0


@numba.njit(cache=True, error_model="numpy")
def _rasterise(corners, triangles, texture, picture, nearness):
    """In homogeneous coordinates, so triangles that reach behind the camera need no clipping."""
    height, width = nearness.shape
    for triangle in triangles:
        a, b, c = corners[triangle[0]], corners[triangle[1]], corners[triangle[2]]
        left, right, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > 0:
            xs = a[0] / a[2], b[0] / b[2], c[0] / c[2]
            ys = a[1] / a[2], b[1] / b[2], c[1] / c[2]
            left, right = max(left, min(xs) - 1e-3), min(right, max(xs) + 1e-3)
            top, bottom = max(top, min(ys) - 1e-3), min(bottom, max(ys) + 1e-3)
        volume = _volume(a[0], a[1], a[2], b, c)
        for y in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            for x in range(int(np.ceil(left)), int(np.floor(right)) + 1):
                i = _volume(x, y, 1, b, c) / volume
                j = _volume(x, y, 1, c, a) / volume
                k = _volume(x, y, 1, a, b) / volume
                near = i + j + k
                if near > nearness[y, x] and min(i, j, k) >= -1e-4 * near:
                    column = round((i * a[3] + j * b[3] + k * c[3]) / near)
                    row = round((i * a[4] + j * b[4] + k * c[4]) / near)
                    nearness[y, x] = near
                    for channel in range(3):
                        picture[y, x, channel] = texture[row, column, channel]


@numba.njit(cache=True)
def _volume(x, y, z, b, c):
    return (
        x * (b[1] * c[2] - b[2] * c[1])
        + y * (b[2] * c[0] - b[0] * c[2])
        + z * (b[0] * c[1] - b[1] * c[0])
    )
