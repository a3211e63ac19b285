"""What every job's command does: from a log to checked C."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gnembed import pipeline
from gnembed.cli.arguments import finite, positive
from gnembed.cli.jobs import faces
from gnembed.cli.summary import job_summary
from gnembed.errors import InputError
from gnembed.jobs.base import Task
from gnembed.model.names import check_model_name, model_name
from gnembed.model.options import Options
from gnembed.pipeline.folder import shipped_model, write
from gnembed.pipeline.selection import by_label, spelled_as_shipped
from gnembed.reading import read_table


def run(arguments: argparse.Namespace) -> None:
    first = arguments.data[0]
    name = model_name("" if first == "-" else Path(first).stem) if arguments.name is None else arguments.name
    check_model_name(name)
    folder, options = Path(arguments.folder or name), _options(arguments)
    shipped = shipped_model(folder, name, arguments.command)
    with _progress() as progress:
        progress("reading")
        table = spelled_as_shipped(read_table(arguments.data, arguments.missing), shipped)
        chosen = faces()[arguments.command].select(table, arguments, shipped)
        options = by_label(options, table, chosen)
        task = Task(
            name,
            options,
            chosen.inputs,
            chosen.x,
            chosen.targets,
            chosen.y,
            shipped,
            progress,
            chosen.classes,
        )
        trained = pipeline.train(arguments.command, task)
        progress("checking the C")
        trained = pipeline.check(trained)
    written = write(trained.model, folder)
    print(job_summary(trained, chosen.notes, written))


def _options(arguments: argparse.Namespace) -> Options:
    given = {
        key: value
        for key in Options.__struct_fields__
        if (value := getattr(arguments, key, None)) is not None
    }
    try:
        ranges = {column: (finite(low), finite(high)) for column, low, high in arguments.range or []}
        scales = {column: positive(scale) for column, scale in arguments.scale or []}
    except argparse.ArgumentTypeError as error:
        raise InputError(f"in --range or --scale, {error}.") from None
    return Options(**given, ranges=ranges, scales=scales, fields=dict(arguments.field or []))


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console

    with Console(stderr=True).status("") as status:
        yield status.update
