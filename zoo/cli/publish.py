from pathlib import Path


def publish(
    model: str,
    repo: str,
    /,
    *,
    private: bool = False,
    revision: str | None = None,
    licence: str = "mit",
    dry_run: bool = False,
) -> None:
    """Publish a model and its card on the Hugging Face Hub, with the login from `hf auth login`.

    Args:
        model: A model's folder, a run's folder, a bundled name, or `zoo` for every bundled model.
        repo: USER/REPO, or for `zoo` just the user or organisation.
        private: Create the repo as private.
        revision: A branch to commit to, created if need be.
        licence: The Hub's identifier of the licence that the card states.
        dry_run: Print the card and the files, and upload nothing.
    """
    from topozoo.hub.files import bundled_models
    from topozoo.loading import from_pretrained

    targets = {name: f"{repo}/{name}" for name in bundled_models()} if model == "zoo" else {model: repo}
    for source, target in targets.items():
        in_run = [Path(source) / name for name in ("prior", "model") if (Path(source) / name).is_dir()]
        loaded = from_pretrained(in_run[0] if in_run else source)
        print(
            loaded.push_to_hub(target, private=private, revision=revision, licence=licence, dry_run=dry_run)
        )
