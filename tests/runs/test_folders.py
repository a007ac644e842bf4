import errno

import pytest

from topozoo.errors import InputError
from topozoo.runs.files import atomic, write_record
from topozoo.runs.folder import run_folder
from topozoo.runs.recipes import bundled_recipes, read_recipe
from topozoo.steering.run import SteerRecipe


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "result").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(tmp_path / "result") as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match=r"No space.*designs\.npz"), atomic(tmp_path / "designs.npz"):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_run_killed_before_it_saved_anything_leaves_its_folder_free(tmp_path):
    write_record(tmp_path / ".unfinished/recipe.json", {"recipe": {"seed": 0}})
    with run_folder(tmp_path, {"seed": 1}):
        pass
    assert not list(tmp_path.iterdir())


def test_foreign_files_are_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="other files"), run_folder(tmp_path, {}):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_an_unfinished_run_belongs_to_one_recipe_and_one_process(tmp_path):
    with run_folder(tmp_path, {"task": {"volume": 0.5}}) as work:
        (work / "last.ckpt").write_text("round 3")
        with pytest.raises(InputError, match="another process"), run_folder(tmp_path, {}):
            pass
    with (
        pytest.raises(InputError, match=r"another task\.volume"),
        run_folder(tmp_path, {"task": {"volume": 0.4}}),
    ):
        pass
    with run_folder(tmp_path, {"task": {"volume": 0.5}}) as work:
        assert (work / "last.ckpt").read_text() == "round 3"


@pytest.mark.parametrize("name", bundled_recipes("steer"))
def test_every_bundled_recipe_is_valid(name):
    assert SteerRecipe.parse(read_recipe("steer", name), name).task.objectives


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_recipes_as_editors_save_them(tmp_path, encoding):
    text = "# µ\r\nbudget: 1e3\r\n\r\ntask:\r\n  maximize: Ex\r\n  material: {young: 200e9, poisson: .3}\r\n"
    (tmp_path / "task.yaml").write_bytes(text.encode(encoding))
    recipe = SteerRecipe.parse(read_recipe("steer", tmp_path / "task.yaml", {"task": {"min-width": "8"}}), "")
    assert (recipe.budget, recipe.task.material.young, recipe.task.min_width) == (1000, 200e9, 8)


def test_a_key_given_twice_is_refused(tmp_path):
    (tmp_path / "task.yaml").write_text("task:\n  volume: 0.4\n  volume: 0.5\n")
    with pytest.raises(InputError, match="'volume' is given twice"):
        read_recipe("steer", tmp_path / "task.yaml")


def test_values_that_old_yaml_would_misread(tmp_path):
    (tmp_path / "task.yaml").write_text("seed: 010\nrepair: no\nbudget: 2_000\ntask: {maximize: Ex}\n")
    overrides = {"prior": "runs/try #2", "purpose": "Bracket: light", "start": "2024-01-31"}
    recipe = SteerRecipe.parse(read_recipe("steer", tmp_path / "task.yaml", overrides), "")
    assert (recipe.seed, recipe.repair, recipe.budget) == (10, False, 2000)
    assert [recipe.prior, recipe.purpose, str(*recipe.start)] == list(overrides.values())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("  material: {young: 1,7e9}", "line 3: a comma splits a number"),
        ("  material: {young: 1, poisson: no}", "poisson.*number"),
        ("  cell_mm: 1:30", "cell_mm.*number"),
        ("\tvolume: 0.4", r"line 3: .* in '\\tvolume: 0.4'"),
        ("  constraints: Ex > 10 GPa", "no units"),
    ],
)
def test_a_mistyped_recipe_is_refused_with_its_cause(tmp_path, line, message):
    (tmp_path / "task.yaml").write_text(f"task:\n  maximize: Ex\n{line}\n")
    with pytest.raises(InputError, match=message):
        SteerRecipe.parse(read_recipe("steer", tmp_path / "task.yaml"), "")
