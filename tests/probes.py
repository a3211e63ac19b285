"""Runs any C that calls a model's functions, on the host or a simulated chip."""

import numpy as np

from gnembed.emit import c_sources
from gnembed.fixed.builder import Builder
from gnembed.verify import run_c
from tests.random_programs import as_model
from tests.tools import require


def probe(model, body, words, results, chip="host", sources=None):
    """`body` reads `in->x0` and so on from each row of `words`, and writes `out->y0` and so on."""
    require(chip)
    words, builder = np.atleast_2d(words), Builder()
    frame = as_model(builder.finish([builder.constant(0)] * (results + 1)), ["int32_t"] * words.shape[1])
    code = f"""
        #include "{model.name}.c"
        #include "random.h"
        random_status random_run(const random_input *in, random_output *out)
        {{ (void)in; {body} return 0u; }}
    """
    files = (sources or c_sources(model)) | c_sources(frame) | {"random.c": code}
    return run_c(frame, words, chip, sources=files, sanitize=True)[:, :results]
