"""The `wakeline` command."""

import logging
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from wakeline.cli import (
    anomalies,
    classify,
    clean,
    count,
    demo,
    evaluate,
    fetch,
    fishing,
    report,
    reproduce,
    routes,
    routes_train,
    stops,
    tracks,
    train,
)
from wakeline.cli.printing import StderrHandler, say, tolerate_any_text
from wakeline.cli.process import tune
from wakeline.cli.signals import exit_on_signals
from wakeline.errors import WakelineError


class _PlainErrors(TyperGroup):
    """What the user can put right is one sentence on stderr, not a traceback."""

    def invoke(self, ctx: Any) -> Any:
        log, handler = logging.getLogger("wakeline"), StderrHandler()
        level = log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except WakelineError as error:
            say(f"Error: {error}")
        except MemoryError:
            say("Error: Out of memory; close other programs, or lower POLARS_MAX_THREADS.")
        except BrokenPipeError:
            raise
        except OSError as error:
            say(f"Error: {error}.")
        finally:
            log.removeHandler(handler)
            log.setLevel(level)
        raise typer.Exit(1)


app = typer.Typer(
    cls=_PlainErrors,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
routes_app = typer.Typer(
    no_args_is_help=True, help="Learn a waterway's routes and put trips on them."
)
reproduce_app = typer.Typer(no_args_is_help=True, help="Run a paper's experiments on your data.")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wakeline {version('wakeline')}")
        raise typer.Exit


@app.callback()
def _wakeline(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Ship types, routes and anomalies from raw AIS positions. Start with `wakeline demo`."""


for module in (
    demo,
    fetch,
    clean,
    tracks,
    stops,
    count,
    classify,
    fishing,
    train,
    evaluate,
    anomalies,
    report,
):
    app.command(module.__name__.rpartition(".")[2])(module.command)
for function in (routes.learn, routes.export, routes.assign):
    routes_app.command()(function)
routes_app.command("train")(routes_train.command)
for function in (reproduce.vessel_types, reproduce.waterways):
    reproduce_app.command()(function)
app.add_typer(routes_app, name="routes")
app.add_typer(reproduce_app, name="reproduce")


def main() -> None:
    exit_on_signals()
    tolerate_any_text()
    tune()
    app()
