"""Designs as parts, drawings, meshes and solver decks, in millimetres. docs/export.md is the manual."""

from topozoo.export.run import Exported, export

__all__ = ["Exported", "export"]
