"""What a failing camera shows: sensor noise of many grains, and a scene in poor light."""

import cv2
import numpy as np

GRAINS = (
    "white",
    "blurred",
    "demosaiced",
    "jpeg",
    "column pattern",
    "hot pixels",
    "row noise",
    "vignetting",
    "enlarged",
    "all at once",
)
SIZES = (160, 120), (320, 240), (424, 240), (752, 480), (1024, 576)


def noise_view(rng, size, grain, mean, sigma, coarseness):
    """One sensor's view of nothing. `coarseness`, from 0 to 1, sets how strong the grain is."""
    width, height = size

    def has(*names):
        return grain in names or grain == "all at once"

    noise = rng.standard_normal((height, width), np.float32)
    if grain == "blurred":
        noise = cv2.GaussianBlur(noise, (0, 0), 0.5 + 2.5 * coarseness)
    if grain == "enlarged":
        factor = 1.5 + 2.5 * coarseness
        noise = cv2.resize(noise[: int(height / factor), : int(width / factor)], size)
    noise /= noise.std()
    if has("column pattern"):
        noise += (0.3 + 1.7 * coarseness) * rng.standard_normal(width)
    if has("row noise"):
        noise += (0.3 + 1.7 * coarseness) * rng.standard_normal((height, 1))
    if has("hot pixels"):
        noise[rng.random(noise.shape) < 0.003 * coarseness] += 30
    light = np.float32(mean)
    if has("vignetting"):
        y, x = np.ogrid[-1 : 1 : 1j * height, -1 : 1 : 1j * width]
        light = mean / (1 + (0.1 + 0.5 * coarseness) * (x * x + y * y)) ** 2
    grey = np.rint(light + sigma * noise).clip(0, 255).astype(np.uint8)
    view = cv2.cvtColor(grey, cv2.COLOR_BayerRG2RGB if has("demosaiced") else cv2.COLOR_GRAY2RGB)
    if has("jpeg"):
        quality = cv2.IMWRITE_JPEG_QUALITY, int(95 - 60 * coarseness)
        view = cv2.imdecode(cv2.imencode(".jpg", view, quality)[1], cv2.IMREAD_COLOR)
    return view


def noise_pair(seed, sizes=SIZES):
    """Two views of nothing. Consecutive seeds go through every grain, and then every size."""
    rng = np.random.default_rng(seed)
    grain, size = GRAINS[seed % len(GRAINS)], sizes[seed // len(GRAINS) % len(sizes)]
    mean, sigma = np.exp(rng.uniform(np.log((2, 0.5)), np.log((250, 25))))
    look = size, grain, mean, sigma, rng.random()
    return noise_view(rng, *look), noise_view(rng, *look)


def dimmed(view, rng, sigma=0.0):
    """A tenth of the light, with read noise of `sigma` grey levels."""
    noise = sigma * rng.standard_normal((*view.shape[:2], 1), np.float32)
    return np.rint(view * np.float32(0.1) + noise).clip(0, 255).astype(np.uint8)
