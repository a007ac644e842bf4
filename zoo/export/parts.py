"""STL and 3MF files."""

import zipfile
from itertools import chain
from pathlib import Path

import numpy as np

from topozoo.export.specimen import Made, Specimen
from topozoo.export.surface import surface
from topozoo.export.text import CHUNK, lines
from topozoo.export.triangles import normals

FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
PACKAGE, MODEL = "http://schemas.openxmlformats.org/package/2006", "3D/3dmodel.model"
CONTENT_TYPES = f"""{XML}<Types xmlns="{PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>"""
RELATIONSHIPS = f"""{XML}<Relationships xmlns="{PACKAGE}/relationships">
<Relationship Target="/{MODEL}" Id="model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>"""
OPENING = f"""{XML}<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<resources><object id="1" type="model"><mesh><vertices>
"""
CLOSING = '</triangles></mesh></object></resources><build><item objectid="1"/></build></model>\n'


def write_stl(specimen: Specimen, path: Path) -> Made:
    """A chunk at a time: a mesh library's writer holds several copies of the whole."""
    (points, faces), made = surface(specimen)
    with path.open("wb") as file:
        file.write(b"topozoo, in millimetres".ljust(80) + len(faces).to_bytes(4, "little"))
        for start in range(0, len(faces), CHUNK):
            corners = points[faces[start : start + CHUNK]]
            facets = np.zeros(len(corners), FACET)
            facets["corners"], facets["normal"] = corners, normals(corners)
            file.write(facets.tobytes())
    return made


def write_3mf(specimen: Specimen, path: Path) -> Made:
    (points, faces), made = surface(specimen)
    model = chain(
        [OPENING],
        lines('<vertex x="%.8g" y="%.8g" z="%.8g"/>\n', points),
        ["</vertices><triangles>\n"],
        lines('<triangle v1="%d" v2="%d" v3="%d"/>\n', faces),
        [CLOSING],
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        archive.writestr("[Content_Types].xml", CONTENT_TYPES)
        archive.writestr("_rels/.rels", RELATIONSHIPS)
        with archive.open(MODEL, "w") as file:
            for text in model:
                file.write(text.encode())
    return made
