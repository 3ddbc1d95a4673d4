"""`spendbook demo`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from spendbook.cli.terminal import say


def demo(
    federation: Annotated[
        bool, typer.Option("--federation", help="Watch three operators share budget instead.")
    ] = False,
) -> None:
    """Watch a small fleet hit its cap and ask for more, in a throwaway folder."""
    from spendbook.demo import approval, fleet
    from spendbook.demo import federation as operators
    from spendbook.demo.stage import Stage

    with tempfile.TemporaryDirectory(prefix="spendbook-demo-") as folder, ExitStack() as cleanup:
        stage = Stage(Path(folder), cleanup)
        for story in [operators] if federation else [fleet, approval]:
            story.play(stage)
            say()
        for operator in stage.operators.values():
            say(operator.run("verify"))
    say("The demo's folder is gone. Start an agent of your own with `spendbook serve`.")
