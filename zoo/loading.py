"""One way to open any model."""

from importlib import import_module
from pathlib import Path
from typing import Any

from topozoo.errors import InputError
from topozoo.hub.files import CONFIG, WEIGHTS, model_file
from topozoo.runs.files import read_record

# A downloaded config only ever picks a row of this table, so it cannot name code to import.
KINDS = {
    "prior": ("topozoo.models.prior", "Prior"),
    "predictor": ("topozoo.models.predictor", "Predictor"),
    "classifier": ("topozoo.models.classifier", "Classifier"),
    "mdn": ("topozoo.models.mdn", "MDN"),
    "genn": ("topozoo.models.genn", "GeNN"),
    "simp": ("topozoo.models.simp", "SIMP"),
}


def from_pretrained(
    source: str | Path,
    *,
    revision: str | None = None,
    token: str | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
) -> Any:
    """Open a bundled model by name, a saved folder, or "user/repo" on the Hugging Face Hub.

    Args:
        source: The name, folder or repo.
        revision: A branch, tag or commit of the repo.
        token: A Hub token, if not the one from `hf auth login`.
        cache_dir: Where downloads are kept, if not the Hub's usual cache.
        offline: Use only what is already in the cache.
    """
    hub: dict[str, Any] = {
        "revision": revision,
        "token": token,
        "cache_dir": cache_dir,
        "local_files_only": offline,
    }
    config = model_file(source, CONFIG, **hub)
    record = read_record(config)
    if str(record.get("kind")) not in KINDS:
        raise InputError(f"{config} is of kind {record.get('kind')!r}; this topozoo opens {', '.join(KINDS)}")
    hub["revision"] = config.parent.name  # a downloaded config's commit, so that the weights match it
    module, name = KINDS[record["kind"]]
    model = getattr(import_module(module), name).restore(record, model_file(source, WEIGHTS, **hub))
    # A local path would leak into the cards of its descendants.
    model.source = Path(source).resolve().name if Path(source).is_dir() else str(source)
    return model
