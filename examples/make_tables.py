"""Write the examples beside this file. They are simulated, so their truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

import plexity

HERE = Path(__file__).parent
NAMES = [f"n{unit}" for unit in range(1, 9)]


def circuit():
    """Eight neurons on a ring that excite their neighbours, and one triplet: n1, n4 and n6."""
    spins = 2 * np.indices([2] * 8) - 1
    logs = -0.25 * spins.sum(axis=0) + 0.3 * (spins * np.roll(spins, 1, axis=0)).sum(axis=0)
    logs += 0.45 * spins[0] * spins[3] * spins[5]
    return plexity.Distribution(np.exp(logs) / np.exp(logs).sum(), variables=NAMES)


def spikes(rng):
    """Five units in 30 trials of two seconds. A stimulus drives all; only a excites another, b."""
    times = np.arange(0, 2, 0.02)
    rates = 0.08 + 0.45 * np.exp(-(((times - 0.6) / 0.25) ** 2))
    active = rng.random((30, len(times), 5)) < rates[:, None]
    active[..., 1] |= active[..., 0] & (rng.random((30, len(times))) < 0.3)
    trial, moment, unit = np.nonzero(active)
    within = rng.uniform(0.001, 0.019, len(moment))
    events = {
        "trial": trial + 1,
        "unit": np.array(list("abcde"))[unit],
        "time": times[moment] + within,
    }
    return pd.DataFrame(events).round(4)


def wells(rng):
    """A double well, a = x - x^3 and b = 0.5, seen every 0.2 s through noise of 0.15."""
    x, path = 1.0, []
    for kicks in rng.normal(0, (0.5 * 0.005) ** 0.5, (10_000, 40)):
        for kick in kicks:
            x += (x - x**3) * 0.005 + kick
        path.append(x)
    noisy = path + rng.normal(0, 0.15, len(path))
    return pd.DataFrame({"seconds": 0.2 * np.arange(len(path)), "position": noisy}).round(3)


def grains(rng):
    """A grey micrograph of bright grains, with a scale bar in its last 16 rows."""
    field = ndimage.gaussian_filter(rng.standard_normal((208, 256)), 3)
    greys = 60 + 130 * (field > 0.02) + rng.normal(0, 12, field.shape)
    greys[192:] = 0
    greys[198:202, 200:250] = 255
    return Image.fromarray(greys.clip(0, 255).astype(np.uint8))


def responses(rng):
    """Twelve coin tosses each: from coins, and from simulated people, who alternate too often."""
    sources = np.repeat(["coin", "person"], 20)
    switches = rng.random((40, 12)) < np.where(sources == "coin", 0.5, 0.8)[:, None]
    tosses = ["".join(row) for row in np.array(["H", "T"])[switches.cumsum(axis=1) % 2]]
    return pd.DataFrame({"source": sources, "tosses": tosses})


if __name__ == "__main__":
    draws = plexity.maxent.fit(circuit(), order=3).sample(3000, rng=1)
    pd.DataFrame(draws, columns=NAMES).to_csv(HERE / "circuit.csv", index=False)
    spikes(np.random.default_rng(1)).to_csv(HERE / "spikes.csv", index=False)
    wells(np.random.default_rng(2)).to_csv(HERE / "wells.csv", index=False)
    responses(np.random.default_rng(3)).to_csv(HERE / "responses.csv", index=False)
    grains(np.random.default_rng(1)).save(HERE / "grains.png")
