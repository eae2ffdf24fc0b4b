import numpy as np
import pytest

from playdepth import InputError
from playdepth.training.order import Order
from playdepth.training.recipe import preset_names, read_recipe
from playdepth.training.schedule import learning_rate, progress, stage_at
from playdepth.training.tasks import make_task


def test_a_file_as_people_save_it_overrides_its_preset(tmp_path):
    path = tmp_path / "my recipe.yaml"
    lines = ["preset: gfd  # narrow", "", "rate: 1e-05", "options: {blocks: 2}", "data:"]
    lines += ["  - räume", "  - {path: /games, weight: 0.2}"]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    recipe = read_recipe(path, seed=3)
    assert (recipe.model, recipe.rate, recipe.seed) == ("gfd", 1e-5, 3)
    assert recipe.options == read_recipe("gfd").options | {"blocks": 2}
    assert [source.weight for source in recipe.data] == [None, 0.2]
    assert recipe.data[0].path == tmp_path / "räume"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("preset: gfd\nstpes: 5", "unknown key 'stpes'. Did you mean 'steps'"),
        ("modle: gfd\nsteps: 5", "Did you mean 'model'"),
        ("preset: gfd\ndata: [{path: x, wieght: 1}]", "unknown key 'data.0.wieght'"),
        ("preset: gfd\nrate: .nan", "rate"),
        ("preset: gfd\nbatch: 0", "batch"),
        ("preset: gdf", "no preset 'gdf'"),
        ("model: gfd", "steps or minutes"),
        ("preset: gfd\ninit: absent.onnx", "no model"),
        ("model: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_a_faulty_recipe_is_refused_by_name(text, message, tmp_path):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_recipe(tmp_path / "recipe.yaml")


def test_a_misspelt_option_is_refused():
    with pytest.raises(InputError, match=r"unknown key 'blokcs'\. Did you mean 'blocks'"):
        make_task("gfd", {"blokcs": 2})


def test_every_preset_reads():
    for name in set(preset_names()) - {"finetune"}:
        recipe = read_recipe(name)
        assert make_task(recipe.model, recipe.options).views in (1, 2)


def test_the_papers_schedule():
    recipe = read_recipe("gfd-paper")
    rates = [learning_rate(recipe, step / recipe.steps) for step in (0, 99_999, 100_000, 624_999)]
    assert rates == pytest.approx([4e-4, 4e-4, 2.6e-4, 3.0e-5], rel=0.01)


def test_the_budget_that_runs_out_first_sets_the_pace():
    recipe = read_recipe("gfd", steps=100, minutes=1)
    assert [progress(recipe, 10, 30), progress(recipe, 75, 30), progress(recipe, 1, 99)] == [
        0.5,
        0.75,
        1,
    ]
    assert [stage_at(done, (0.5, 1.0)) for done in (0.25, 0.5, 1)] == [(0, 0.5), (1, 0), (1, 1)]


def test_an_unweighted_pass_has_every_frame_once():
    order = Order([7, 3], [None, None], seed=1)
    first, second = order.indices(0, 10), order.indices(10, 10)
    assert sorted(first) == sorted(second) == list(range(10))
    assert list(first) != list(second)
    assert list(Order([7, 3], [None, None], seed=1).indices(8, 5)) == [*first[8:], *second[:3]]


@pytest.mark.parametrize("weight", [0.01, 1, 4])
def test_weights_set_each_datasets_share(weight):
    share = np.mean(Order([20, 5], [None, weight], seed=0).indices(0, 10_000) >= 20)
    assert share == pytest.approx(weight / (1 + weight), rel=0.2)
