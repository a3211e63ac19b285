"""The model file."""

import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gnembed.errors import InputError
from gnembed.fixed import ops
from gnembed.fixed.program import analyse
from gnembed.model.schema import Model

FORMAT_VERSION = 1
GENERATOR = "gnembed"
_MOST_BYTES = 64 << 20


def to_json(model: Model) -> str:
    content = {"generator": GENERATOR, "format_version": FORMAT_VERSION, **msgspec.to_builtins(model)}
    return _laid_out(content | {"checksum": digest(content)}) + "\n"


def fingerprint(model: Model) -> str:
    """Names the bits that a model computes."""
    return digest(msgspec.to_builtins(model.program))[:8]


def load(path: str | Path) -> Model:
    try:
        with Path(path).open("rb") as file:
            content = json.loads(file.read(_MOST_BYTES))
    except OSError as error:
        raise InputError(f"cannot read the model {str(path)!r}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        raise _damaged(path, "it is not JSON, or is cut short") from None
    if not isinstance(content, dict) or content.get("generator") != GENERATOR:
        raise InputError(f"{str(path)!r} is not a gnembed model. Give the NAME.json that a job wrote.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{str(path)!r} has format {version}, from a later gnembed. Upgrade gnembed to open it."
        )
    try:
        if content.pop("checksum", None) != digest(content):
            raise ValueError("its content does not match its checksum")
        model = msgspec.convert(content, Model)
        _check_consistent(model)
    except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
        raise _damaged(path, str(error)) from None
    return model


def _damaged(path: str | Path, cause: str) -> InputError:
    return InputError(f"the model {str(path)!r} is damaged: {cause[:120]}. Restore it, or train again.")


def _check_consistent(model: Model) -> None:
    """Repeats the range analysis, so that no file yields C that can overflow."""
    ranges, input_types = analyse(model.program), list(model.input_types.values())
    members = {(member.name, member.ctype, member.lanes) for member in model.program.state}
    if members and ("fault", "uint8_t", len(model.inputs)) not in members:
        raise ValueError("the state has no fault for each sensor")
    if members and len(model.node.sensors) != len(model.inputs):
        raise ValueError("the node's sensors are not the fields")
    for op in model.program.steps:
        if isinstance(op, ops.Input) and (op.index < 0 or op.ctype != input_types[op.index]):
            raise ValueError("the program's inputs are not the fields")
    types = [*(field.ctype for field in model.outputs), "uint8_t"]
    for result, ctype in zip(model.program.results, types, strict=True):
        if not ranges[result].fits(ctype):
            raise ValueError("a result does not fit its field")
    middle = np.array([[(field.min + field.max) / 2 for field in model.inputs]])
    model.predict(middle)[:, [field.source for field in model.outputs]]


def digest(content: Any) -> str:
    """Of the data alone, so that a formatter or git may rewrite the text."""
    plain = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def _laid_out(content: Any, indent: str = "") -> str:
    """A field, a part or a step to a line, so that retraining gives a diff that can be read."""
    inner = indent + "  "
    if isinstance(content, dict) and content and len(indent) < 6:
        lines = [f"{inner}{json.dumps(key)}: {_laid_out(value, inner)}" for key, value in content.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(content, list) and content and isinstance(content[0], dict):
        return (
            "[\n" + ",\n".join(inner + json.dumps(item, allow_nan=False) for item in content) + f"\n{indent}]"
        )
    return json.dumps(content, allow_nan=False)
