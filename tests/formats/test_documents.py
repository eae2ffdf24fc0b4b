import pytest

from playdepth import InputError
from playdepth.formats.documents import MAX_BYTES, read_yaml


def test_yaml_as_people_save_it(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_bytes(b"\xef\xbb\xbf%YAML:1.0\r\n# note\r\n\r\nrate: 1e-05\r\nname: no\r\n")
    assert read_yaml(path) == {"rate": 1e-5, "name": "no"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: [1, 2\nc: 3\n", "line 3"),
        (b"a: 1\na: 2\n", "duplicate key"),
        (b"a: !!python/name:os.getcwd\n", "not valid YAML"),
        (b"a: 2020-13-45\n", "not valid YAML"),
        (b"a: " + b"[" * 600, "not valid YAML"),
        (rb'a: "\UFFFFFFFF"', "not valid YAML"),
        (b"", "key: value"),
        ("a: 1".encode("utf-16"), "UTF-8"),
        (b"#" * (MAX_BYTES + 1), "1 MB"),
    ],
    ids=range(9),
)
def test_bad_files_are_named_with_the_cause(tmp_path, content, message):
    path = tmp_path / "bad.yaml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{message}"):
        read_yaml(path)
