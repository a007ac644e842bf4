"""A ready W&B workspace for the keys that runs log."""

from typing import Any

# Section, then each panel's title and key. Steering's curves are drawn against its evaluations.
CURVES = {
    "Steering": {
        "Best score": "steer/best",
        "Median elite": "steer/median_elite",
        "Share of proposals that pass the screen": "steer/feasible",
        "Share of pixels in which elites differ": "steer/diversity",
        "Scores of each round's proposals": "steer/scores",
    },
    "Optimisation": {"Compliance of the grey design": "optimize/compliance", "Volume": "optimize/volume"},
    "Training": {"Loss": "train/loss"},
}
PICTURES = {
    "Elites": "steer/gallery",
    "Pareto front": "steer/front",
    "Spectrum": "steer/spectrum",
    "Samples": "train/samples",
    "Layout": "optimize/design",
}
TABLES = ["steer/elites"]


def workspace(entity: str, project: str) -> Any:
    """Built without a server; its `save()` needs one."""
    from wandb_workspaces import workspaces
    from wandb_workspaces.reports import v2 as panels

    sections: dict[str, list[Any]] = {
        name: [
            panels.LinePlot(
                title=title, x="evaluations" if name == "Steering" else "trainer/global_step", y=[key]
            )
            for title, key in curves.items()
        ]
        for name, curves in CURVES.items()
    }
    sections["Designs"] = [
        *(panels.MediaBrowser(title=title, media_keys=[key]) for title, key in PICTURES.items()),
        *(panels.WeavePanelSummaryTable(table_name=key) for key in TABLES),
    ]
    shown = [workspaces.Section(name=name, panels=each, is_open=True) for name, each in sections.items()]
    return workspaces.Workspace(entity=entity, project=project, name="topozoo", sections=shown)
