"""The `propensity` and `evidence` commands. Heavy modules load inside them, so that `--help` stays
quick."""

import re
from dataclasses import fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from plexity.core.errors import InputError, listing
from plexity.display.commands import (
    AsJson,
    Count,
    Plot,
    Scheduler,
    Seed,
    Text,
    Unit,
    Workers,
    check_plot,
    executor,
    named,
    progress_bar,
    show,
    with_options,
)
from plexity.files.options import Layout, split

Kind = Literal["perceptron", "network", "circuit", "recurrent", "program"]

_HEADINGS = {
    "predictions": r"(y.?)?(pred.*|hat|guess.*|forecast.*|output)",
    "truths": r"(y.?)?(tru.*|ground.?truth|actual.*|labels?|targets?|observed|outcomes?|gold)|y",
}


def architecture_options(
    kind: Annotated[Kind, Argument(help="Of architecture.")],
    inputs: Annotated[int, named("N", "Of each rule.")],
    weights: Annotated[Text, named("LIST", "Their values, or gaussian [default: -1,1].")] = None,
    bias: Annotated[bool, Option("--bias", help="Give each unit one.")] = False,
    coding: Annotated[
        Literal["spins", "binary"] | None,
        named("NAME", "spins (-1, +1; the default) or binary (0, 1)."),
    ] = None,
    hidden: Annotated[Text, named("40,40", "A network's layers [default: 4].")] = None,
    activation: Annotated[
        Literal["relu", "sign"] | None, named("NAME", "A network's: relu (the default) or sign.")
    ] = None,
    gates: Annotated[Count, named("N", "Of a circuit [default: 4].")] = None,
    operations: Annotated[Text, named("LIST", "Of its gates [default: and,or,nand,xor].")] = None,
    units: Annotated[Count, named("N", "Of a recurrent network [default: 3].")] = None,
    bits: Annotated[Count, named("L", "Of a program [default: 18].")] = None,
    steps: Annotated[
        Count, named("T", "At which a program or recurrent network is cut off.")
    ] = None,
) -> Any:
    from plexity import learning

    values = weights and weights.lower()
    given = {
        "weights": values
        if values in (None, "gaussian")
        else [_number(own) for own in split(values or "")],
        "hidden": hidden and [_number(own) for own in split(hidden)],
        "operations": operations and split(operations),
        "bias": bias or None,
        "coding": coding,
        "activation": activation,
        "gates": gates,
        "units": units,
        "bits": bits,
        "steps": steps,
    }
    build, given = (
        getattr(learning, kind.title()),
        {k: v for k, v in given.items() if v is not None},
    )
    if foreign := given.keys() - {own.name for own in fields(build)}:
        raise InputError(f"--{min(foreign)} is no option of the {kind}; leave it out.")
    return build(inputs, **given)


@with_options(architecture=architecture_options)
def propensity(
    architecture: Any,
    samples: Annotated[Count, named("N", "Draw so many settings; by default all, if few.")] = None,
    rule: Annotated[Text, named("0110", "Show how this truth table is learned.")] = None,
    intelligence: Annotated[
        bool, Option("--intelligence", help="Compare with a computer.")
    ] = False,
    out: Annotated[Path | None, named("FILE.csv", "Write every rule's propensity.")] = None,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """How often an architecture's parameters give each Boolean rule."""
    from plexity import learning
    from plexity.core.storage import check_output
    from plexity.learning.audit import Audit
    from plexity.learning.comparison import check_reference
    from plexity.learning.rules import table_of

    check_plot(plot)
    if out:
        check_output(out, suffix=".csv")
    if rule is not None:
        table_of(rule, architecture.inputs)
    if intelligence:
        check_reference(architecture.inputs)
    with progress_bar() as progress, executor(workers, scheduler) as pool:
        found = learning.propensities(
            architecture, samples=samples, unit=unit, rng=seed, executor=pool, progress=progress
        )
    more: dict[str, Any] = {"intelligence": learning.intelligence(found)} if intelligence else {}
    if rule:
        more["generalisation"] = learning.generalisation(found, rule, rng=seed)
    show(
        Audit(found, more),
        as_json=as_json,
        plot=plot,
        kinds=["rank", "complexity", *["generalisation"] * bool(rule)],
    )
    if out:
        from plexity.files.output import write_frame

        write_frame(out, found.to_frame())


@with_options(layout=Layout)
def evidence(
    layout: Layout,
    file: Annotated[Path | None, Argument(help="A table of predictions and truths.")] = None,
    correct: Annotated[Count, named("K", "Right predictions, instead of a file.")] = None,
    trials: Annotated[Count, named("N", "All predictions.")] = None,
    predictions: Annotated[Text, named("COLUMN", "Of the file, if its name does not tell.")] = None,
    truths: Annotated[Text, named("COLUMN", "Likewise.")] = None,
    baseline: Annotated[
        Text, named("B", "Accuracy at chance [default: 0.5, or the commonest truth's].")
    ] = None,
    confidence: Annotated[float, Option(metavar="SHARE", help="Of the lower limits.")] = 0.95,
    model_bits: Annotated[float, Option(metavar="L", help="Charged for choosing the model.")] = 0,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Whether a predictor beat chance, and how accurate it is at least."""
    from plexity import learning

    check_plot(plot, *[file] if file else ())
    options: dict[str, Any] = {"confidence": confidence, "model_bits": model_bits, "unit": unit}
    options |= {} if baseline is None else {"baseline": _number(baseline)}
    if file is None and correct is not None and trials is not None:
        result = learning.evidence(correct, trials, **options)
    elif file and correct is None and trials is None:
        from plexity.core.table import Table

        table = Table.of(layout.read(file))
        guessed, true = _column(table, "predictions", predictions), _column(table, "truths", truths)
        if guessed is true:
            raise InputError("The predictions and the truths are one column; name two.")
        result = learning.evidence_of(guessed, true, **options)
        read = f"Predictions are in {guessed.name!r}, and truths in {true.name!r}."
        result = replace(result, notes=(*table.notes, read, *result.notes))
    else:
        raise InputError("Give either a file of predictions, or both --correct and --trials.")
    show(result, as_json=as_json, plot=plot)


def _number(text: str) -> float:
    try:
        number = Fraction(text.replace("\N{MINUS SIGN}", "-").rstrip("%")) / 100 ** text.count("%")
        return int(number) if number.denominator == 1 else float(number)
    except (ValueError, ArithmeticError):
        raise InputError(f"{text!r} is not a number; type one such as 2, 0.25 or 1/3.") from None


def _column(table: Any, role: str, name: str | None) -> Any:
    names = (
        [name]
        if name
        else [own for own in table.names if re.fullmatch(_HEADINGS[role], own.lower())]
    )
    if len(names) != 1:
        raise InputError(
            f"Say which of {listing(table.names)} holds the {role}, with --{role} COLUMN."
        )
    return table[names[0]]
