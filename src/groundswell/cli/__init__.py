"""The `groundswell` command."""

import sys

from groundswell.core.errors import GroundswellError, InputError


def main() -> None:
    """Exit with 2 for wrong input or settings and with 1 for any other known failure, each with one message."""
    from groundswell.cli.commands import app

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="groundswell")
    except (GroundswellError, OSError) as error:
        print(f"groundswell: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
