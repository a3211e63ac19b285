"""How many wrong constants the self-test's calls catch, without help from its sum of the tables.

    python benchmarks/self_test_coverage.py MODEL.json...

Each trial flips one bit of one constant. It counts if an output or the status then changes for any of
4,000 inputs in the working range; for a node, for 400 calls of sensors that scatter about agreement.
"""

import sys

import numpy as np
from msgspec.structs import replace

from gnembed.emit.self_test import SelfTest, digest_of, spread
from gnembed.fixed import ops
from gnembed.fixed.program import interpret
from gnembed.fixed.sequences import with_states
from gnembed.model.store import load

TRIALS = 300


def calls_for(model, vectors, rng):
    if not model.is_node:
        return spread(model, 4000)
    calls = np.repeat(vectors[:-2], 400 // len(vectors[:-2]), axis=0)
    spans = np.array([field.high - field.low for field in model.inputs])
    calls[:, :-1] += rng.normal(0, spans / 200, calls[:, :-1].shape).astype(int)
    return with_states(model.program, calls)


def damaged(program, step, member, rng):
    numbers = list(getattr(program.steps[step], member))
    place = rng.integers(len(numbers))
    numbers[place] ^= 1 << int(rng.integers(max(8, abs(numbers[place]).bit_length())))
    steps = list(program.steps)
    steps[step] = replace(steps[step], **{member: tuple(numbers)})
    return replace(program, steps=steps)


def caught(model, kind, member):
    """The harmful flips that changed the digest, and all the harmful ones."""
    test, rng, program = SelfTest.of(model), np.random.default_rng(0), model.program
    calls, width = calls_for(model, test.vectors, rng), len(program.results)
    expected = interpret(program, calls)[:, :width]
    steps = [at for at, op in enumerate(program.steps) if isinstance(op, kind) for _ in getattr(op, member)]
    outcomes = []
    for step in rng.choice(steps, TRIALS) if steps else ():
        wrong = damaged(program, step, member, rng)
        try:
            if (interpret(wrong, calls)[:, :width] != expected).any():
                outcomes.append(digest_of(replace(model, program=wrong), test.vectors) != test.digest)
        except IndexError:
            # It reads outside a table, so what the C would give is unknown.
            continue
    return f"{sum(outcomes)} of {len(outcomes)}"


if __name__ == "__main__":
    for path in sys.argv[1:]:
        model = load(path)
        weights, tables = caught(model, ops.Constant, "values"), caught(model, ops.TableOp, "table")
        print(f"{model.name}: {len(SelfTest.of(model).vectors)} calls; weights {weights}; tables {tables}")
