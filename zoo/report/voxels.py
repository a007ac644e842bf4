"""A shaded picture of voxels, in milliseconds and with no display."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

AZIMUTH, ELEVATION = np.radians([24, 17])
# The rows point to the picture's right, to its top and to the viewer; the columns are z, row and col.
VIEW = np.array(
    [
        [0, -np.sin(AZIMUTH), np.cos(AZIMUTH)],
        [np.cos(ELEVATION), -np.sin(ELEVATION) * np.cos(AZIMUTH), -np.sin(ELEVATION) * np.sin(AZIMUTH)],
        [np.sin(ELEVATION), np.cos(ELEVATION) * np.cos(AZIMUTH), np.cos(ELEVATION) * np.sin(AZIMUTH)],
    ]
)
LIGHT = np.array([-0.35, 0.6, 0.72]) @ VIEW
GREY = 150, 165, 184
SHADES = 48  # few enough to keep a page of hundreds of pictures small


def render_voxels(voxels: np.ndarray, colour: tuple[int, int, int] = GREY, width: int = 220) -> Image.Image:
    """The surface voxels, far to near, lit by the slope of the blurred solid; `width` is the longer edge."""
    solid, corners = np.pad(voxels, 2), np.array(list(np.ndindex(2, 2, 2)))
    points = np.argwhere(solid & ~ndimage.binary_erosion(solid))
    blurred = ndimage.gaussian_filter(solid.astype(np.float32), 1.2, mode="constant", truncate=2.5)
    before = points + np.sign(VIEW[2]).astype(int)  # inside a sheet there is no slope
    slopes = [
        blurred[tuple((before - step).T)] - blurred[tuple((before + step).T)] for step in np.eye(3, dtype=int)
    ]
    lit = (LIGHT @ slopes / (np.linalg.norm(slopes, axis=0) + 1e-9)).clip(0)

    outline = corners * solid.shape @ VIEW.T * [1, -1, 1]
    scale = np.array([1, 1, 0]) * width / np.ptp(outline[:, :2], axis=0).max() + [
        0,
        0,
        1 / np.ptp(outline[:, 2]),
    ]

    def project(places: np.ndarray) -> np.ndarray:
        """Pixels, and nearness from 0 to 1."""
        return ((places + 0.5) @ VIEW.T * [1, -1, 1] - outline.min(axis=0)) * scale

    x, y, nearness = project(points).T
    shades = ((0.3 + 0.7 * lit) * (0.7 + 0.3 * nearness)).clip(0, 1) * (SHADES - 1)
    # A pixel keeps the largest key among the voxels that cover it: that of the nearest.
    canvas = np.zeros((np.ptp(outline, axis=0) * scale + 1).astype(int)[1::-1], dtype=np.int32)
    np.maximum.at(
        canvas, (y.astype(int), x.astype(int)), (nearness * 1e6).astype(int) * 256 + shades.astype(int) + 2
    )
    canvas = ndimage.maximum_filter(canvas, int(1.4 * scale[0]) + 1)

    frame, ends = Image.new("L", canvas.shape[::-1]), project(corners * voxels.shape + 1.5)[:, :2]
    for a, b in np.argwhere(abs(corners[:, None] - corners).sum(-1) == 1):
        ImageDraw.Draw(frame).line([*ends[a], *ends[b]], fill=1)
    picture = Image.fromarray(np.where(canvas, canvas % 256, np.asarray(frame)).astype(np.uint8))
    ramp = (np.linspace(0, 1.25, SHADES)[:, None] * colour).clip(0, 255)
    picture.putpalette([255] * 3 + [205] * 3 + ramp.astype(int).ravel().tolist())
    return picture
