"""Pictures and stacks of slices."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from topozoo.errors import InputError
from topozoo.evaluators.batch import check_size

MID_TONES = 0.3  # the share of in-between pixels beyond which a picture is not one of two tones


def read_grey(path: Path) -> tuple[np.ndarray, float]:
    """The grey levels (row, col), or (slice, row, col) for a TIFF stack; and the level of white."""
    with Image.open(path) as image:
        slices = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        check_size((slices, image.height, image.width) if slices > 1 else (image.height, image.width))
        frames = [_grey(frame) for frame in (ImageSequence.Iterator(image) if slices > 1 else [image])]
    if len({frame.shape for frame in frames}) > 1:
        raise InputError("its slices are not all of one size")
    white = {"u": np.iinfo(np.uint8 if frames[0].itemsize == 1 else np.uint16).max, "i": 65535, "f": 1.0}
    return np.stack(frames) if slices > 1 else frames[0], white[frames[0].dtype.kind]


def _grey(frame: Image.Image) -> np.ndarray:
    zero_is_white = frame.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
    frame = ImageOps.exif_transpose(frame)
    if frame.mode.startswith("I;16") and zero_is_white:  # Pillow heeds that only up to eight bits
        return ~np.asarray(frame)
    if frame.mode.startswith(("I", "F")):  # more than eight bits, which a conversion would clip
        return np.asarray(frame)
    grey, alpha = np.moveaxis(np.asarray(frame.convert("RGBA").convert("LA")), -1, 0)
    visible = grey[alpha > 127]
    if alpha.min() < 128 and visible.size and np.ptp(visible) < 32:  # one ink, of any colour, on nothing
        return 255 - alpha
    return 255 - ((255 - grey) * (alpha / 255)).round().astype(np.uint8)  # laid on white


def split_level(grey: np.ndarray, white: float) -> float:
    """Halfway between a picture's two tones, so that smoothed edges stay where they were drawn."""
    from skimage.filters import threshold_otsu

    if grey.min() == grey.max():
        return white / 2
    light = grey > threshold_otsu(grey.ravel())
    low, high = float(np.median(grey[~light])), float(np.median(grey[light]))
    middle = (low + high) / 2
    if np.mean(abs(grey - middle) < (high - low) / 6) > MID_TONES or _has_third_tone(grey, low, high):
        raise InputError("it has more than two tones: give a --threshold, or a --label for each grey level")
    return middle


def _has_third_tone(grey: np.ndarray, low: float, high: float) -> bool:
    """Whether flat patches, not just edges, lie far from both tones."""
    from scipy.ndimage import binary_erosion

    other = np.minimum(abs(grey - low), abs(grey - high)) > (high - low) / 3
    return bool(binary_erosion(other, np.ones((1,) * (grey.ndim - 2) + (5, 5))).mean() > 0.01)
