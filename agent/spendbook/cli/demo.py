"""`spendbook demo`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from spendbook.cli.terminal import say


def demo() -> None:
    """Watch a small fleet hit its cap and ask for more, in a throwaway folder."""
    from spendbook.demo import approval, fleet
    from spendbook.demo.stage import Stage

    with tempfile.TemporaryDirectory(prefix="spendbook-demo-") as folder, ExitStack() as cleanup:
        stage = Stage(Path(folder), cleanup)
        fleet.play(stage)
        say()
        approval.play(stage)
        say()
        for operator in stage.operators.values():
            say(operator.run("verify"))
    say("The demo's folder is gone. Start an agent of your own with `spendbook serve`.")
