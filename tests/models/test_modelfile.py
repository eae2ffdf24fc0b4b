import json
import multiprocessing
import pickle

import numpy as np
import pytest
from onnx import TensorProto, helper

import playdepth
from playdepth import InputError, Kind
from playdepth.models.card import Card
from playdepth.models.modelfile import ModelFile

CARD = Card("gfd", 1, Kind.SCALE, "any", extra={"short_side": 16, "stride": 4})


def write_model(path, metadata):
    """A network whose log depth is the image's brightest channel."""
    image, log_depth = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in ("image", "log_depth")
    )
    node = helper.make_node("ReduceMax", ["image"], ["log_depth"], axes=[1])
    graph = helper.make_graph([node], "brightness", [image], [log_depth])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata)
    path.write_bytes(model.SerializeToString())
    return path


def with_card(**changes):
    return {"playdepth": json.dumps(json.loads(CARD.metadata()["playdepth"]) | changes)}


@pytest.mark.parametrize("shape", [(1, 2), (51, 302), (900, 4), (3, 2000)])
def test_the_card_picks_the_estimator_and_maps_come_back_at_full_size(shape, tmp_path):
    model = playdepth.load(write_model(tmp_path / "model.onnx", CARD.metadata()), threads=1)
    image = np.zeros(shape, np.uint8)
    image[:, shape[1] // 2 :] = 255
    depth = model.predict(image).depth
    assert (model.name, depth.shape, depth.dtype) == ("gfd", shape, np.float32)
    assert depth[0, -1] / depth[0, 0] == pytest.approx(np.e, rel=0.1)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "no model card"),
        ({"playdepth": "{"}, "damaged model card"),
        (with_card(kind="furlongs"), "damaged model card"),
        (with_card(format=2), "Upgrade playdepth"),
        (with_card(model="os:getcwd"), "needs a newer playdepth"),
    ],
)
def test_a_card_that_cannot_be_used_is_refused(metadata, message, tmp_path):
    with pytest.raises(InputError, match=message):
        playdepth.load(write_model(tmp_path / "model.onnx", metadata))


def test_other_files_are_refused(tmp_path):
    path = write_model(tmp_path / "model.onnx", CARD.metadata())
    with pytest.raises(InputError, match="holds a gfd model"):
        playdepth.load("coarse-refine", weights=path)
    path.write_bytes(path.read_bytes()[:60])
    for attempt in (playdepth.load, ModelFile):
        with pytest.raises(InputError, match="not an ONNX model"):
            attempt(path)
    with pytest.raises(InputError, match="There is no model"):
        playdepth.load(tmp_path / "absent.onnx")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_model_file_works_after_a_fork_and_a_pickle(tmp_path):
    file = ModelFile(write_model(tmp_path / "model.onnx", CARD.metadata()), threads=2)
    image = np.random.default_rng(0).random((1, 3, 256, 256), np.float32)

    def check(file):
        np.testing.assert_array_equal(file.run(image=image)["log_depth"][0, 0], image[0].max(0))

    check(file)
    check(pickle.loads(pickle.dumps(file)))
    child = multiprocessing.get_context("fork").Process(target=check, args=[file], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
