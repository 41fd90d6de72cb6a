"""Patterns beside scikit-image and porespy, and the speed and likeness of generated ones."""

import math
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from benchmarks.series import command, extra_memory
from benchmarks.tables import PUBLIC
from benchmarks.timing import best_of, heading, row
from plexity import patterns


def blobs(side):
    return (
        ndimage.gaussian_filter(np.random.default_rng(200).random((side, side), np.float32), 3)
        > 0.5
    )


def peers():
    from porespy.metrics import two_point_correlation
    from skimage.feature import graycomatrix

    heading("job", "plexity", "peer", "ratio", "extra memory, of the image's")
    for side in (256, 4096):
        cells = blobs(side)
        levels, angles = cells.astype(np.uint8), np.arange(4) * np.pi / 4
        pairs = best_of(
            lambda levels=levels, angles=angles: graycomatrix(levels, [1], angles, levels=2)
        )[0]
        jobs = [("variables, of booleans", patterns.measure, cells, pairs)]
        jobs += [("variables, of 0 and 255", patterns.measure, 255 * levels, pairs)]
        jobs += [
            (
                "two-point correlation",
                patterns.two_point,
                cells,
                best_of(lambda cells=cells: two_point_correlation(cells))[0],
            )
        ]
        for name, function, image, theirs in jobs:
            ours = best_of(call := lambda f=function, image=image: f(image), 2)[0]
            share = extra_memory(call) * 1e6 / image.nbytes
            row(
                f"{name}, {side} x {side}",
                f"{ours * 1e3:,.2f} ms",
                f"{theirs * 1e3:,.1f} ms",
                f"{theirs / ours:.1f}x",
                f"{share:.0%}",
            )


def generation():
    heading("job", "result")
    start = np.random.default_rng(200).permutation(256**2).reshape(256, 256) % 2
    patterns.minimise(start, 0.1, trials=1)
    seconds, found = best_of(lambda: patterns.minimise(start, math.log(1.65) / 2, trials=10**7))
    row(
        "swaps, 256 x 256",
        f"{10 / seconds:.0f} million trials a second, to within {found.triplet_misfit:.0e}",
    )
    for activation, interaction in ((0, 0.25), (0.5, 0.1), (0, 0.44), (0.1, 0.6), (1, -0.6)):
        seconds, _ = best_of(
            lambda a=activation, k=interaction: patterns.generate(1024, activation=a, interaction=k)
        )
        row(f"a sample of 1024 x 1024 at {activation}, {interaction}", f"{seconds:.2f} s")
    row("the phase map, 101 x 101", f"{best_of(patterns.phase_map)[0]:.2f} s")
    cells = blobs(4096)
    row("topography, 4096 x 4096", f"{best_of(lambda: patterns.topography_of(cells), 3)[0]:.1f} s")
    with tempfile.TemporaryDirectory() as folder:
        for side in (256, 4096, 16384):
            Image.fromarray(np.tile(cells, (4, 4))[:side, :side]).save(
                path := Path(folder, "a.png"), compress_level=1
            )
            row(f"`plexity pattern measure`, {side} x {side}", command("pattern", "measure", path))


def look_alikes():
    heading(
        "look-alike",
        "seconds",
        "triplets",
        "correlation",
        "greatest match with the source",
        "with an unrelated one",
    )
    for path in sorted(PUBLIC.parent.glob("images/[ag]*.png")):
        source = np.array(Image.open(path))
        seconds, found = best_of(
            lambda source=source: patterns.generate(source.shape, like=source, rng=200), 4
        )
        other = patterns.generate(source.shape, like=source, rng=201).image
        ours, *theirs = (
            fft.rfft2((own - own.mean()) / own.std()) for own in (found.image, source, other)
        )
        matches = (
            f"{np.abs(fft.irfft2(ours * own.conj())).max() / source.size:.2f}" for own in theirs
        )
        row(
            path.name,
            f"{seconds:.1f}",
            f"{found.triplet_misfit:.4f}",
            f"{found.correlation_misfit:.4f}",
            *matches,
        )


def main():
    for part in (peers, generation, look_alikes):
        part()
