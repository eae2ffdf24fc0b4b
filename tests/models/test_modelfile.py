import json
import multiprocessing
import pickle
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import playdepth
from playdepth import InputError, Kind, PlaydepthError
from playdepth.models.card import Card
from playdepth.models.modelfile import ModelFile, read_card, read_graph, shipped, write_graph
from playdepth.models.quantisation import quantised
from playdepth.models.session import open_session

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
    return {
        "playdepth": json.dumps(json.loads(CARD.metadata()["playdepth"]) | {"format": 1} | changes)
    }


@pytest.mark.parametrize("shape", [(1, 2), (51, 302), (900, 4), (3, 2000)])
def test_the_card_picks_the_estimator_and_maps_come_back_at_full_size(shape, tmp_path):
    model = playdepth.load(write_model(tmp_path / "model.onnx", with_card()), threads=1)
    image = np.zeros(shape, np.uint8)
    image[:, shape[1] // 2 :] = 255
    depth = model.predict(image).depth
    assert (depth.shape, depth.dtype) == (shape, np.float32)
    assert model.name == f"{tmp_path.name}/model.onnx"
    assert depth[0, -1] / depth[0, 0] == pytest.approx(np.e, rel=0.1)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "no model card"),
        ({"playdepth": "{"}, "damaged model card"),
        (with_card(kind="furlongs"), "damaged model card"),
        (with_card(format=2), "checksum is missing"),
        (with_card(format=99), "Upgrade playdepth"),
        (with_card(model="os:getcwd"), "needs a newer playdepth"),
    ],
)
def test_a_card_that_cannot_be_used_is_refused(metadata, message, tmp_path):
    with pytest.raises(InputError, match=message):
        playdepth.load(write_model(tmp_path / "model.onnx", metadata))


def test_other_files_are_refused(tmp_path):
    path = write_model(tmp_path / "model.onnx", with_card())
    with pytest.raises(InputError, match="holds a gfd model"):
        playdepth.load("coarse-refine", weights=path)
    path.write_bytes(path.read_bytes()[:60])
    for attempt in (playdepth.load, ModelFile):
        with pytest.raises(InputError, match="not an ONNX model"):
            attempt(path)
    with pytest.raises(InputError, match="There is no model"):
        playdepth.load(tmp_path / "absent.onnx")


@pytest.mark.parametrize("name", ["gfd", "dino", "refined", "coarse-refine"])
def test_damage_anywhere_in_a_shipped_file_is_noticed(name, tmp_path):
    whole, path = shipped(name).read_bytes(), tmp_path / "copy.onnx"
    for start in [*np.linspace(0, len(whole) - 512, 6, dtype=int), len(whole) - 12]:
        content = bytearray(whole)
        content[start : start + 512] = bytes(len(content[start : start + 512]))
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"copy\.onnx (is|has a) damaged"):
            playdepth.load(name, weights=path)


def test_the_checksum_is_plain_onnx_metadata(tmp_path):
    graph = onnx.load(shipped("gfd"))
    assert [each.key for each in graph.metadata_props] == ["playdepth", "playdepth.crc32"]
    onnx.save(graph, tmp_path / "saved again.onnx")
    assert read_card(tmp_path / "saved again.onnx").model == "gfd"


def as_format_1(name):
    graph, card = read_graph(shipped(name))
    values = json.loads(card.metadata()["playdepth"]) | {"format": 1}
    del values["inputs"]
    helper.set_model_props(graph, {"playdepth": json.dumps(values)})
    return graph


@pytest.mark.parametrize(("name", "inputs"), [("gfd", "rgb/1"), ("refined", "sgm-features/1")])
def test_a_format_1_file_needs_the_inputs_of_its_day(name, inputs, tmp_path):
    onnx.save(as_format_1(name), tmp_path / "old.onnx")
    assert playdepth.load(tmp_path / "old.onnx").file.card.inputs == (inputs,)


@pytest.mark.parametrize("name", ["gfd", "dino", "refined", "coarse-refine"])
def test_a_file_that_needs_unknown_inputs_is_refused(name, tmp_path):
    graph, card = read_graph(shipped(name))
    write_graph(tmp_path / "new.onnx", graph, replace(card, inputs=(*card.inputs, "rgb/7")))
    with pytest.raises(InputError, match=r"new\.onnx needs the input rgb/7.*Upgrade"):
        playdepth.load(tmp_path / "new.onnx")


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_impossible_weights_are_refused_without_a_checksum(value, tmp_path):
    graph = as_format_1("gfd")
    bias = next(each for each in graph.graph.initializer if each.name.endswith("bias"))
    bias.raw_data = np.float32(value).tobytes() + bias.raw_data[4:]
    onnx.save(graph, tmp_path / "old.onnx")
    with pytest.raises(InputError, match="impossible weights"):
        playdepth.load(tmp_path / "old.onnx")


def test_outputs_that_are_not_finite_are_refused(tmp_path):
    file = ModelFile(write_model(tmp_path / "model.onnx", with_card()))
    with pytest.raises(PlaydepthError, match="log_depth is not finite"):
        file.run(image=np.full((1, 3, 2, 2), np.inf, np.float32))


def test_any_graphs_linear_layers_are_quantised():
    x, weights = np.random.default_rng(0).normal(size=(2, 64, 64)).astype(np.float32)
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, x.shape)] for name in "xy"]
    node = helper.make_node("MatMul", ["x", "w"], ["y"], name="linear")
    graph = helper.make_graph([node], "linear", *ends, [numpy_helper.from_array(weights, "w")])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    content = quantised(model).SerializeToString()
    assert len(content) < weights.nbytes / 2
    assert (open_session(content).run(None, {"x": x})[0] - x @ weights).std() < 0.03 * 8


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_model_file_works_after_a_fork_and_a_pickle(tmp_path):
    file = ModelFile(write_model(tmp_path / "model.onnx", with_card()), threads=2)
    image = np.random.default_rng(0).random((1, 3, 256, 256), np.float32)

    def check(file):
        np.testing.assert_array_equal(file.run(image=image)["log_depth"][0, 0], image[0].max(0))

    check(file)
    check(pickle.loads(pickle.dumps(file)))
    child = multiprocessing.get_context("fork").Process(target=check, args=[file], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
