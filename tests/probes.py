"""Runs any C that calls a model's functions, on the host or a simulated chip."""

import numpy as np

from gnembed.emit import c_sources
from gnembed.fixed.builder import Builder
from gnembed.verify import run_c
from tests.random_programs import as_model
from tests.tools import require


def framed(model, body, inputs, results, sources=None):
    """A model that stands for `body`, and its C. `body` reads `in->x0`... and writes `out->y0`..."""
    builder = Builder()
    frame = as_model(builder.finish([builder.constant(0)] * (results + 1)), ["int32_t"] * inputs)
    code = f"""
        #include "{model.name}.c"
        #include "random.h"
        random_status random_run(const random_input *in, random_output *out)
        {{ (void)in; {body} return 0u; }}
    """
    return frame, (sources or c_sources(model)) | c_sources(frame) | {"random.c": code}


def probe(model, body, words, results, chip="host", sources=None):
    """What `body` writes for each row of `words`. Undefined behaviour stops it."""
    require(chip)
    words = np.atleast_2d(words)
    frame, files = framed(model, body, words.shape[1], results, sources)
    return run_c(frame, words, chip, sources=files, sanitize=True)[:, :results]
