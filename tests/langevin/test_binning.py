import numpy as np
import pytest

from plexity.langevin import binning, histogram


@pytest.mark.parametrize("bins", [[7], [3, 4], [2, 3, 2]])
def test_each_bin_holds_the_moments_of_its_steps(bins, monkeypatch):
    monkeypatch.setattr(binning, "_STRETCH", 700)
    rng, dimension = np.random.default_rng(0), len(bins)
    values = rng.uniform(-1, 3, (3000, dimension))
    values[rng.random(values.shape) < 0.02] = np.nan
    result = histogram(values, dt=0.5, bins=bins, moments=6)

    steps, low, high = np.diff(values, axis=0), np.nanmin(values, 0), np.nanmax(values, 0)
    places = np.minimum((values[:-1] - low) // ((high - low) / bins), np.subtract(bins, 1))
    for place in np.ndindex(*bins):
        own = steps[(places == place).all(axis=1) & ~np.isnan(steps).any(axis=1)]
        assert result.counts[place] == len(own)
        np.testing.assert_allclose(
            result.grid[place], low + (high - low) / bins * np.add(place, 0.5)
        )
        for kind, terms in (("drift", own), ("diffusion", own[:, None] * own[:, :, None])):
            error = terms.std(axis=0, ddof=1) / len(own) ** 0.5
            np.testing.assert_allclose(
                getattr(result, kind)[place], np.squeeze(terms.mean(0)) / 0.5
            )
            np.testing.assert_allclose(
                getattr(result, f"{kind}_error")[place], np.squeeze(error) / 0.5
            )
        np.testing.assert_allclose(result.moments[5][place], np.mean(own**6, axis=0) / 0.5)


def test_no_step_crosses_a_gap_or_joins_two_trajectories():
    ramp = np.arange(10.0)
    assert histogram([ramp, ramp], dt=2, bins=1).drift == pytest.approx([0.5])
    across = histogram(np.append(ramp, ramp + 500), times=np.append(ramp, ramp + 12), bins=1)
    assert (across.counts[0], across.drift[0]) == (18, pytest.approx(1))
