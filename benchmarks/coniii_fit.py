"""ConIII's Monte Carlo fit, in its own environment. Each round prints its time and its values."""

import json
import sys
import time

import numpy as np
from coniii.solvers import MCH, Pseudo
from coniii.utils import define_ising_helper_functions

APPROXIMATE = define_ising_helper_functions()[-1]


def reweighted(samples, change):
    return APPROXIMATE(samples.astype(np.int64), change)  # Its sampler's own type is refused.


if __name__ == "__main__":
    spins, begin = 2.0 * np.load(sys.argv[1]) - 1, time.perf_counter()
    values = Pseudo(spins, iprint=False).solve()
    print(json.dumps([time.perf_counter() - begin, values.tolist()]), flush=True)
    for turn in range(100):
        size = len(spins) // 4 * 2 ** min(turn, 5)
        solver = MCH(spins, sample_size=size, mch_approximation=reweighted, iprint=False)
        steps = 3 * spins.shape[1]
        settings = {"maxdlamda": 0.05, "eta": 0.05}
        values = solver.solve(
            values, n_iters=steps, burn_in=10 * steps, maxiter=0, learn_params_kwargs=settings
        )
        print(json.dumps([time.perf_counter() - begin, values.tolist()]), flush=True)
