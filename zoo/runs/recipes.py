"""Recipes: YAML that states what differs from the defaults, with overrides on top."""

import builtins
import re
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

import pydantic
import yaml

from topozoo.errors import InputError

BUNDLED = Path(str(files("topozoo.recipes")))
Tracking = bool | Literal["offline"]  # in W&B: true is online, with the user's own login
SIZE_LIMIT = 2**20


class Settings(pydantic.BaseModel):
    """A section of a recipe: typed, fixed once made, and strict about unknown keys."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {choices(str(key), list(cls.model_fields))}")
        return values

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: object) -> Self:
        """Validate, with one short message for the first fault."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            # A location also names the member of a union that was tried, which means nothing to a user.
            keys = [
                key for key in map(str, fault["loc"]) if key.isidentifier() and not hasattr(builtins, key)
            ]
            where = ".".join(keys)
            why = fault["msg"].removeprefix("Value error, ")
            given = "" if fault["type"] in ("value_error", "missing") else f", not {fault['input']!r}"
            raise InputError(f"{source}: {where + ': ' if where else ''}{why}{given}") from None


def choices(given: str, valid: list[str]) -> str:
    close = get_close_matches(given, valid, n=1, cutoff=0.75)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(valid)}"


def bundled_recipes(verb: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((BUNDLED / verb).glob("*.yaml"))}


def read_recipe(verb: str, recipe: str | Path, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A bundled recipe or a YAML file. Overrides nest like it, and a word or [list] is read as YAML."""
    bundled = bundled_recipes(verb)
    path = bundled.get(str(recipe), Path(recipe))
    if not path.is_file():
        raise InputError(f"no {verb} recipe or file {str(recipe)!r}; {choices(str(recipe), list(bundled))}")
    if path.stat().st_size > SIZE_LIMIT:
        raise InputError(f"{path} is over 1 MB, too large for a recipe")
    values = _parse(path.read_bytes(), path)
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold 'key: value' lines")
    return _override(values, overrides or {})


def _override(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(values)
    for option, value in overrides.items():
        key = option.replace("-", "_")
        if isinstance(value, Mapping):
            merged[key] = _override(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        elif isinstance(value, str) and re.fullmatch(r"\s*[\[{].*|\S*", value, re.DOTALL):
            merged[key] = _parse(value, f"--{option}")
        else:  # several words are a path, formula or command, which YAML would cut at a # or a colon
            merged[key] = value
    return merged


class _Loader(yaml.SafeLoader):
    """Numbers and booleans as in YAML 1.2. PyYAML's 1.1 reads 200e9 as text, 010 as 8 and `no` as 0."""

    yaml_implicit_resolvers = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key, value in node.value:
            if keys.count(key.value) > 1:  # PyYAML would keep the last silently
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            if key.tag.endswith(("int", "float")) and value.value == "":
                raise yaml.MarkedYAMLError(problem="a comma splits a number", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d[\d_]*",
    "float": r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.inf|\.nan",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value.replace("_", "")))


def _parse(text: str | bytes, source: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        number, snippet = error.problem_mark.line + 1, error.problem_mark.get_snippet(indent=0) or "\n"
        why = " ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{source}, line {number}: {why}, in {snippet.splitlines()[0]!r}") from None
    except yaml.YAMLError:
        raise InputError(f"{source} is not UTF-8 text") from None
