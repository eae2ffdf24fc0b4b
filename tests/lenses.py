"""A camera for each lens model, with parameters like those of real lenses."""

from playdepth import Camera

CAMERAS = {
    camera.lens: camera
    for camera in (
        Camera(420, 421, 322, 236, 640, 480, (-0.2, 0.05, 1e-3, -5e-4)),
        Camera(215, 216, 322, 236, 640, 480, (-0.007, 0.043, -0.041, 0.007), "fisheye"),
        Camera(175, 176, 322, 236, 640, 480, (-0.18, 0.59), "double-sphere"),
        Camera(215, 216, 322, 236, 640, 480, (0.63, 1.04), "eucm"),
        Camera(590, 591, 322, 236, 640, 480, (1.7, -0.06, 0.17, 5e-4, -3e-4), "mei"),
        Camera(205, 206, 322, 236, 640, 480, (0.93,), "fov"),
    )
}
