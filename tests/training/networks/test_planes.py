import torch

from playdepth.training.networks.planes import PlaneFit


def test_a_slanted_plane_is_carried_across_cells_that_are_not_trusted():
    y, x = torch.meshgrid(torch.arange(96.0), torch.arange(128.0), indexing="ij")
    plane = (20 + 0.1 * x - 0.05 * y)[None, None]
    cells, trust = plane.clone(), torch.full_like(plane, 10)
    hole = ..., slice(32, 64), slice(48, 80)
    cells[hole], trust[hole] = 90, -10
    fitted = PlaneFit(8)(cells, trust, torch.zeros(1, 8, 24, 32))
    torch.testing.assert_close(fitted[hole], plane[hole], atol=0.1, rtol=0)
