import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io

from playdepth import InputError
from playdepth.datasets.layouts.matlab import as_array, open_mat

GRID = np.arange(24.0).reshape(2, 3, 4)


def read(path):
    with open_mat(path, "a grid") as file:
        return as_array(file["oi"]["grid"])


def assert_same(ours, theirs):
    """Returns how many arrays were compared."""
    if isinstance(ours, dict):
        return sum(assert_same(value, theirs[key]) for key, value in ours.items() if key in theirs)
    if ours is None or not ours.size:
        return 0
    np.testing.assert_array_equal(ours, np.real(theirs))
    return 1


def test_files_that_matlab_wrote_read_as_in_scipy():
    paths = list(Path(scipy.io.matlab.__file__).parent.glob("tests/data/test*_[67].[145]*.mat"))
    paths = [path for path in paths if not h5py.is_hdf5(path)]
    if not paths:
        pytest.skip("needs SciPy's test files")
    compared = 0
    for path in paths:
        with open_mat(path, "variables") as ours:
            compared += assert_same(
                ours, scipy.io.loadmat(path, simplify_cells=True, spmatrix=False)
            )
    assert compared > 30


@pytest.mark.parametrize("compressed", [False, True])
def test_damage_to_any_byte_is_named_and_costs_no_memory(tmp_path, compressed):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"oi": {"name": "x", "grid": GRID}}, do_compression=compressed)
    np.testing.assert_array_equal(read(path), GRID)
    whole = path.read_bytes()
    values = range(0) if compressed else range(len(whole) - GRID.nbytes, len(whole))
    tracemalloc.start()
    for place in set(range(120, len(whole))) - set(values):
        for damaged in (
            whole[:place],
            *(whole[:place] + byte + whole[place + 1 :] for byte in (b"\0", b"\x7f")),
        ):
            path.write_bytes(damaged)
            try:
                grid = read(path)
            except InputError as error:
                assert "a.mat does not hold a grid" in str(error)  # noqa: PT017
            else:
                np.testing.assert_array_equal(grid, GRID)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_an_hdf5_array_that_is_not_stored_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("oi/grid", (10_000, 10_000), float, chunks=True)
    with pytest.raises(InputError, match="claims 800,000,000 bytes"):
        read(tmp_path / "a.mat")
