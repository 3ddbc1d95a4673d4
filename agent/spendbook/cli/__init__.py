"""The `spendbook` command."""


def main() -> None:
    from spendbook.server import serve
    from spendbook.settings import Settings

    serve(
        Settings(),
        lambda settings: print(f"Spendbook is ready at {settings.local_url}", flush=True),
    )
