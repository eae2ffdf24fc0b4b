import numpy as np
import pytest
import torch

import playdepth
from playdepth import Kind, Rig
from playdepth.models.card import Card
from playdepth.models.modelfile import ModelFile
from playdepth.training.export import load_weights, write_model
from playdepth.training.tasks import make_task


def exported(model, options, path, **storage):
    torch.manual_seed(0)
    task = make_task(model, options)
    network, export = task.network().eval(), task.export()
    for tensor in network.state_dict().values():
        if tensor.is_floating_point():
            tensor += 0.02 * torch.randn_like(tensor)
    card = Card(model, task.views, export.kind, export.size, extra=dict(export.extra))
    write_model(network, export, card, path, **storage)
    return task, network


@pytest.mark.parametrize(
    "options",
    [{"normals": True, "classes": 3}, {"body": "unet"}, {"body": "deeplab", "blocks": 0}],
    ids=str,
)
def test_onnx_matches_torch_at_odd_sizes_and_gives_its_weights_back(options, tmp_path):
    path = tmp_path / "model.onnx"
    task, network = exported("gfd", {"widths": [4, 8, 8], "blocks": 1} | options, path, half=False)
    fresh = task.network().eval()
    load_weights(fresh, path)
    for height, width in [(37, 53), (64, 18), (5, 3)]:
        image = torch.rand(1, 3, height, width)
        outputs = ModelFile(path).run(image=image.numpy())
        with torch.no_grad():
            assert all(map(torch.equal, fresh(image), network(image), strict=False))
            for output, expected in zip(outputs.values(), network(image), strict=True):
                assert output.shape[2:] == (height, width)
                np.testing.assert_allclose(output, expected, atol=1e-4)


def test_coarse_refine_matches_torch_and_follows_the_rig(tmp_path):
    path, options = tmp_path / "model.onnx", {"widths": [4] * 5, "hidden": 32, "refine_width": 4}
    _, network = exported("coarse-refine", options, path)
    assert path.stat().st_size < 2.3 * sum(weight.numel() for weight in network.parameters())
    left, right = torch.rand(2, 1, 3, 228, 304)
    outputs = ModelFile(path).run(left=left.numpy(), right=right.numpy())
    with torch.no_grad():
        for name, expected in zip(("coarse", "refined"), network(left, right), strict=True):
            np.testing.assert_allclose(outputs[name], expected, atol=5e-3)

    model = playdepth.load(path, stage="coarse", checks=False)
    pair = [(255 * view[0].permute(1, 2, 0)).byte().numpy() for view in (left, right)]
    reference = model.predict(*pair, Rig.from_focal(200, 0.5))
    assert (1 / reference.depth).mean() == pytest.approx(
        np.exp(-outputs["coarse"]).mean(), rel=0.01
    )
    assert reference.measured.mean() < 0.01  # the two views have nothing in common
    # Twice the pixels and three times the baseline: the same pictures mean three times the depth.
    large = [view.repeat(2, axis=0).repeat(2, axis=1) for view in pair]
    wide = model.predict(*large, Rig.from_focal(400, 1.5))
    assert np.median(wide.depth) == pytest.approx(3 * np.median(reference.depth), rel=0.01)
    assert (wide.kind, model.predict(*pair).kind) == (Kind.METRIC, Kind.AFFINE_INVERSE)
