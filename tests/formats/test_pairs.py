import pytest

from playdepth.formats.listing import list_files
from playdepth.sources.pairing import match_folders, match_sides


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_folders_match_by_name_and_not_by_position(tmp_path):
    touch(tmp_path, "a/left1.png", "a/left2.png", "a/left10.png", "b/right1.JPG", "b/right10.png")
    pairs, unmatched = match_folders(tmp_path / "a", tmp_path / "b")
    names = [(left.name, right.name) for left, right in pairs]
    assert names == [("left1.png", "right1.JPG"), ("left10.png", "right10.png")]
    assert [path.name for path in unmatched] == ["left2.png"]


@pytest.mark.parametrize(
    "names",
    [
        ("left/7.png", "right/7.png"),
        ("cam0/data/7.png", "cam1/data/7.png"),
        ("shot_L.jpg", "shot_R.jpg"),
        ("area_1l/im0.png", "area_1l/im1.png"),
    ],
)
def test_one_folder_is_paired_by_the_words_for_its_sides(tmp_path, names):
    touch(tmp_path, *names, "leftovers.png")
    pairing = match_sides(tmp_path, list_files(tmp_path, recursive=True))
    assert pairing == ([tuple(tmp_path / name for name in names)], [])
