import cv2
import numpy as np
import pytest
import torch

from playdepth import Camera, Rig, Sample
from playdepth.models.modelfile import ModelFile
from playdepth.training.augmentation.stereo import pair_of, reframed
from playdepth.training.export import load_weights
from playdepth.training.recipe import read_recipe
from playdepth.training.run import train
from playdepth.training.tasks import make_task
from tests.stereo.pairs import with_card

SMALL = {"widths": [8, 8, 8, 8, 8], "blocks": [0, 0, 0, 1], "size": [90, 60]}


@pytest.fixture(scope="module")
def sample():
    left, right, disparity = with_card(96, 128, 4, 14, (30, 60, 40))
    from_right = np.full_like(disparity, 4)
    from_right[30:70, 46:86] = 14
    rig = Rig.parallel(Camera.from_fov(60, 128, 96), 0.1)
    depths = {"depth": rig.depth(disparity), "right_depth": rig.depth(from_right)}
    return Sample(left, right, disparity=disparity, rig=rig, **depths)


@pytest.mark.parametrize("seed", range(12))
def test_an_augmented_right_view_still_warps_onto_the_left(sample, seed):
    pair = reframed(pair_of(sample, mirrored=seed % 2), (90, 60), np.random.default_rng(seed))
    y, x = np.mgrid[:60, :90].astype(np.float32)

    def misfit(shift):
        warped = cv2.remap(pair.right, x - pair.disparity + shift, y, cv2.INTER_LINEAR)
        return cv2.absdiff(warped, pair.left)[~pair.occluded].mean()

    assert misfit(0) < min(misfit(-1), misfit(1))


@pytest.mark.parametrize("seed", range(12))
def test_the_camera_follows_the_augmentation(seed):
    # A cone of disparity has its tip on the optical axis, and its slope gives the focal length.
    rig = Rig.parallel(Camera(80, 90, 70, 40, 128, 96), 0.1, doffs=-6)
    y, x = np.mgrid[:96, :128].astype(np.float32)
    left, right = (8 + np.hypot((x - cx) / 80, (y - 40) / 90) for cx in (70, 64))
    image = np.zeros((96, 128, 3), np.uint8)
    truth = {"disparity": left, "right_depth": rig.depth(right)}
    sample = Sample(image, image, camera=rig.left, rig=rig, **truth)
    pair = reframed(pair_of(sample, mirrored=seed % 2), (90, 60), np.random.default_rng(seed))
    across, down = pair.camera.rays(60, 90)
    expected = (8 + np.hypot(across, down[:, None])) * pair.camera.fx / 80
    np.testing.assert_allclose(pair.disparity, expected, atol=0.025)


def batch_of(task, sample):
    example = task.example(sample, np.random.default_rng(1), training=True)
    batch = {name: torch.from_numpy(array)[None] for name, array in example.items()}
    return task.prepare(batch, training=True)


def test_the_network_overfits_one_batch(sample):
    torch.manual_seed(0)
    task = make_task("refined", SMALL)
    network, batch = task.network(), batch_of(task, sample)
    optimizer, losses = torch.optim.Adam(network.parameters(), 1e-2), []
    for _ in range(60):
        terms = task.loss(network, batch)
        optimizer.zero_grad()
        terms["loss"].backward()
        optimizer.step()
        losses.append(terms["disparity"].item())
    assert losses[-1] < 0.5 * losses[0]


def test_a_run_ends_in_a_file_that_matches_torch(frames, sample, tmp_path):
    recipe = read_recipe("refined", data=[frames], steps=2, options=SMALL, echoes=1, workers=0)
    path = train(recipe, tmp_path)
    task = make_task("refined", SMALL)
    network, batch = task.network(), batch_of(task, sample)
    load_weights(network, path)
    inputs = {name: batch[name].contiguous() for name in ("base", "offsets", "features")}
    outputs = ModelFile(path).run(**{name: tensor.numpy() for name, tensor in inputs.items()})
    for ours, torchs in zip(outputs.values(), network(**inputs), strict=True):
        np.testing.assert_allclose(ours, torchs.detach(), atol=1e-3)
