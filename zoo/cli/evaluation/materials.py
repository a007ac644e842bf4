"""Materials and lengths as they are typed."""

import re
from dataclasses import asdict, dataclass, replace

from topozoo.errors import InputError
from topozoo.evaluators.materials import MATERIALS, Material, Materials

NEEDS = {
    "conductivity": ["conductivity"],
    "stiffness": ["young", "poisson"],
    "transmission": ["young", "poisson", "density"],
    "bands": ["young", "poisson", "density"],
    "morphology": [],
}
RELATIVE = Material(young=1.0, poisson=0.3, conductivity=1.0)
SPELLINGS = {"aluminum": "aluminium"}
METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9}


@dataclass(frozen=True)
class Makeup:
    materials: Materials
    solid: list[int] | None  # the labels that count as solid, if the values are labels
    relative: bool  # to the solid's constants, for want of real ones


def choose(
    kind: str,
    name: str | None,
    constants: dict[str, float | None],
    fill: str | None,
    labels: list[str] | None,
) -> Makeup:
    given = {key: value for key, value in constants.items() if value is not None}
    if labels:
        if name or given or fill:
            raise InputError(
                "with --label, give every material there: --label 0=epoxy --label 1=young=2e11,poisson=0.3"
            )
        mapping = dict(parse_label(text, kind) for text in labels)
        return Makeup(mapping, [label for label, material in mapping.items() if material], False)
    solid = replace(_named(name) if name else Material(), **given)
    relative = bool(NEEDS[kind]) and "density" not in NEEDS[kind] and getattr(solid, NEEDS[kind][0]) is None
    if relative and not fill:
        solid = replace(RELATIVE, **given)
    elif kind == "stiffness" and solid.poisson is None:
        solid = replace(solid, poisson=RELATIVE.poisson)
    _require(solid, kind, "the solid", "give --material, or ", "--")
    return Makeup({0: parse_material(fill, kind), 1: solid} if fill else solid, None, relative)


def metres(kind: str, size: str | None) -> float:
    if "density" not in NEEDS[kind]:
        return 1.0
    match = re.fullmatch(rf"(\d*\.?\d+(?:e[-+]?\d+)?) *({'|'.join(METRES)})?", (size or "").strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"{kind} needs the cell's width, such as --size 128mm")
    if not match[2] and float(match[1]) < 1:
        raise InputError(f"--size {size} needs a unit: {size}m or {size}mm")
    return float(match[1]) * METRES[match[2] or "mm"]


def parse_label(text: str, kind: str = "morphology") -> tuple[int, Material | None]:
    match = re.fullmatch(r"\s*(-?\d+)\s*=(.+)", text)
    if not match:
        raise InputError(f"--label {text!r} is not of the form 255=steel")
    return int(match[1]), parse_material(match[2], kind)


def parse_material(text: str, kind: str = "morphology") -> Material | None:
    """A name, constants or "void". It must have the constants that this `kind` of evaluation needs."""
    if text.strip().lower() == "void":
        return None
    if "=" not in text:
        return _named(text)
    try:
        constants = {
            key.strip().lower(): float(value) for key, value in (pair.split("=") for pair in text.split(","))
        }
    except ValueError:
        raise InputError(f"{text!r} is not of the form young=3e9,poisson=0.35") from None
    if unknown := constants.keys() - asdict(RELATIVE).keys():
        raise InputError(
            f"a material has no {unknown.pop()}; its constants are {', '.join(asdict(RELATIVE))}"
        )
    return _require(Material(**constants), kind, repr(text), "give ", "")


def _named(name: str) -> Material:
    key = name.strip().lower()
    if SPELLINGS.get(key, key) not in MATERIALS:
        raise InputError(
            f"unknown material {name!r}; choose from {', '.join(MATERIALS)}, or give its constants"
        )
    return MATERIALS[SPELLINGS.get(key, key)]


def _require(material: Material, kind: str, whose: str, advice: str, prefix: str) -> Material:
    if missing := [prefix + name for name in NEEDS[kind] if getattr(material, name) is None]:
        raise InputError(f"{kind} needs more constants for {whose}: {advice}{' and '.join(missing)}")
    return material
