"""Edited model files with a right checksum, and what the commands do with one."""

import contextlib
import io
import json
import re
from argparse import Namespace

import numpy as np

from gnembed.cli import info
from gnembed.emit import c_sources
from gnembed.emit.python_module import python_sources
from gnembed.errors import InputError
from gnembed.model import store
from gnembed.trim import record_of, trim_units

HOSTILE = '*/ INJECTED /* "\\\n#INJECTED\rINJECTED ??/\n\x1b[2J'


def forge(content, path):
    content.pop("checksum", None)
    with contextlib.suppress(ValueError):  # NaN has no checksum
        content["checksum"] = store.digest(content)
    path.write_text(json.dumps(content))
    return path


@np.errstate(all="ignore")  # absurd weights may overflow a float
def use(path):
    """Loading may refuse the file. Once it is loaded, all must work."""
    try:
        model = store.load(path)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
        return
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for as_json in (False, True):
            info.run(Namespace(model=path, json=as_json))
    assert printed.getvalue().replace("\n", "").isprintable()
    x = np.linspace([it.min for it in model.inputs], [it.max for it in model.inputs], 4)
    for rows in (x, x + 1e60, x - 1e60):
        for names, outputs in (
            (model.predicted, model.predict(rows)),
            ([it.name for it in model.outputs], model.predict_fixed(rows)),
        ):
            assert outputs.shape == (len(rows), len(names))
            if model.classes and "label" in names:
                assert set(outputs[:, names.index("label")]) <= set(range(len(model.classes)))
    for text in c_sources(model).values():
        assert text.isascii() and "INJECTED" not in re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    for text in python_sources(model).values():
        assert "INJECTED" not in re.sub("#.*", "", text)
        compile(text, "module", "exec")
    store.to_json(model)
    with contextlib.suppress(InputError):
        references = np.repeat(x[:, :1], len(record_of(model).entries), axis=1)
        trim_units(model, x, references, np.zeros(len(x), int))
