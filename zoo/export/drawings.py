"""SVG and DXF outlines for cutting, and PNG pictures."""

from pathlib import Path

import numpy as np
from PIL import Image

from topozoo.errors import InputError
from topozoo.export.elements import count_made
from topozoo.export.outline import outline
from topozoo.export.specimen import Made, Specimen
from topozoo.export.text import lines

INCH = 25.4


def write_svg(specimen: Specimen, path: Path) -> Made:
    rings, made = _rings(specimen)
    (left, bottom), (right, top) = specimen.place(specimen.bounds)
    width, height = f"{right - left:.8g}", f"{top - bottom:.8g}"
    with path.open("w", encoding="utf-8") as file:
        file.write(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
            f'viewBox="0 0 {width} {height}">\n<path fill-rule="evenodd" d="\n'
        )
        for ring in rings:
            file.writelines(["M", *lines(" %.8g,%.8g", ring[:, 0] - left, top - ring[:, 1]), " Z\n"])
        file.write('"/>\n</svg>\n')
    return made


def write_dxf(specimen: Specimen, path: Path) -> Made:
    import ezdxf

    rings, made = _rings(specimen)
    drawing = ezdxf.new("R2000", units=ezdxf.units.MM)
    for ring in rings:
        polyline = drawing.modelspace().add_lwpolyline([], close=True)
        polyline.lwpoints.set(np.pad(ring, [(0, 0), (0, 3)]))  # appending takes quadratic time
    drawing.saveas(path)
    return made


def write_png(specimen: Specimen, path: Path) -> Made:
    """A 2D design pixel for pixel, at its true size; or a shaded view of a 3D one."""
    design = specimen.design
    specimen.require_voxels(1 if design.dim == 2 else 50)
    solid = specimen.grid(design.solid)
    if design.dim == 2:
        Image.fromarray(~solid).save(path, "PNG", dpi=(INCH / design.spacing,) * 2)
    else:
        from topozoo.report.voxels import render_voxels

        render_voxels(solid, width=max(2 * max(solid.shape), 600)).save(path, "PNG")
    made = count_made(specimen, solid)
    return made._replace(size=made.size[:2], volume=None) if design.dim == 2 else made


def _rings(specimen: Specimen) -> tuple[list[np.ndarray], Made]:
    if specimen.design.dim == 3:
        raise InputError(f"{specimen.design.name} is 3D, so it has no outline; export it as .stl or .3mf")
    rings = [specimen.place(ring) for ring in outline(specimen).to_polygons()]
    anticlockwise = [x @ np.roll(y, -1) > y @ np.roll(x, -1) for x, y in map(np.transpose, rings)]
    return rings, Made(np.ptp(np.concatenate(rings), axis=0), None, int(sum(anticlockwise)))
