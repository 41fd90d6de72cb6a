import itertools
import json
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from plexity import ConvergenceError, InputError
from plexity.algorithmic import Machine, MachineTable, ctm, enumerate_machines, machine_table
from plexity.algorithmic.machines import MOVES, Instruction


def brute_force(states, symbols, dimensions):
    """Every table of instructions, run on every blank: counts, least steps, fewest entries."""
    moves = list(MOVES)[: 2 * dimensions]
    choices = [Instruction(write) for write in range(symbols)]
    choices += itertools.starmap(
        Instruction, itertools.product(range(symbols), moves, range(states))
    )
    entries, counts, steps = list(np.ndindex(states, symbols)), Counter(), {}
    for table in itertools.product(choices, repeat=len(entries)):
        for blank in range(symbols) if not all(own.move for own in table) else ():
            try:
                run = Machine(dict(zip(entries, table, strict=True)), blank, dimensions).run(8)
            except ConvergenceError:
                continue
            key = run.output.shape, run.output.tobytes()
            counts[key] += 1
            steps[key] = min(steps.get(key, 99), run.steps)
    return counts, steps


@pytest.mark.parametrize("family", [(2, 2, 1), (1, 4, 1), (2, 2, 2)])
def test_the_tree_counts_what_brute_force_does(family):
    counts, steps = brute_force(*family)
    table = enumerate_machines(family[0], symbols=family[1], dimensions=family[2])
    assert table.halting * family[1] == counts.total()
    for (shape, cells), count in counts.items():
        (row,), (bits,) = table.find(np.frombuffer(cells, np.uint8).reshape(1, *shape))
        assert bits == pytest.approx(-math.log2(count / counts.total()))
        assert row["depth"] == steps[shape, cells]


@pytest.mark.parametrize(("states", "steps", "marks"), [(2, 6, 4), (3, 21, 6), (4, 107, 13)])
def test_small_tables_regenerate_with_their_busy_beavers(states, steps, marks):
    table, shipped = enumerate_machines(states), machine_table(states)
    for name in ("key", "count", "depth", "rank", "table"):
        assert np.array_equal(table.rows[name], shipped.rows[name])
    assert table.records["steps"][0] == table.records["steps"][1].run().steps == steps
    assert table.records["marks"][0] == table.records["marks"][1].run().output.sum() == marks


@pytest.mark.parametrize("states", [2, 3, 4, 5])
def test_reference_counts(states, shared):
    expected = json.loads((shared / "reference/algorithmic.json").read_text())[f"D{states}"]
    found = machine_table(states).to_dict()
    assert (found["machines"], found["halting"]) == (
        expected["machines"],
        expected["halting_blank0"],
    )
    assert sum(own["printed"] for own in found["coverage"]) == expected["strings"]
    assert found["records"]["cells"]["value"] == expected["longest"]
    for text, count in expected.get("counts_both_blanks", {}).items():
        assert round(2 * found["halting"] * 2 ** -ctm(text, states=states)) == count
    for text, bits in expected.get("ctm_bits", {}).items():
        assert ctm(text) == pytest.approx(bits, abs=1e-12)


def test_a_string_that_no_machine_printed_has_no_value():
    assert math.isnan(ctm("000110100111"))
    assert ctm("000110100111", states=6) > ctm("010101010101", states=6)


@pytest.mark.parametrize(
    ("states", "symbols", "shape"),
    [
        (5, 2, (11,)),
        (6, 2, (17,)),
        (5, 2, (3, 4)),
        (5, 2, (4, 1)),
        *((4, n, (9,)) for n in (3, 4, 5, 6)),
    ],
)
def test_every_witness_prints_its_string(states, symbols, shape):
    table, rng = machine_table(states, symbols, len(shape)), np.random.default_rng(0)
    for cells in rng.integers(symbols, size=(25, *shape), dtype=np.uint8):
        run = table.witness(cells).run()
        assert np.array_equal(run.output, cells)
        assert run.steps >= table.find(cells[None])[0]["depth"]


def test_thinned_trees_estimate_the_whole_within_their_errors():
    whole, sample = (
        enumerate_machines(3, symbols=3, longest=6),
        enumerate_machines(3, symbols=3, longest=6, samples=32),
    )
    strings = np.indices((3,) * 6).reshape(6, -1).T
    rows, bits = sample.find(strings)
    assert 0.5 < np.std((bits - whole.find(strings)[1]) / sample.errors(rows)) < 1.5


def test_a_stopped_enumeration_resumes_and_keeps_to_its_settings(tmp_path):
    options = {"symbols": 3, "longest": 5, "out": (out := tmp_path / "table.npz")}

    def stop(_, share):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), ThreadPoolExecutor(1) as pool:
        enumerate_machines(3, executor=pool, progress=stop, **options)
    with pytest.raises(InputError, match="unfinished"):
        MachineTable.load(out)
    with pytest.raises(InputError, match="other settings"):
        enumerate_machines(2, **options)
    shares = []
    enumerate_machines(3, progress=lambda _, share: shares.append(share), **options)
    assert len(shares) == 11
    assert np.array_equal(
        MachineTable.load(out).rows["count"],
        enumerate_machines(3, symbols=3, longest=5).rows["count"],
    )


def test_the_command_reports_records_and_spares_other_files(run, refusal, tmp_path):
    assert (
        json.loads(run("machines", "--states", 3, "--json").stdout)["records"]["steps"]["value"]
        == 21
    )
    assert "107" in run("machines", "--states", 4).stdout
    np.savez(tmp_path / "mine.npz", a=1)
    assert "no table" in refusal("machines", "--states", 2, "--out", tmp_path / "mine.npz")
    assert "--samples" in refusal("machines", "--states", 7)
