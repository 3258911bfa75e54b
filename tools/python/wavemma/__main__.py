"""The `wavemma` command, which is a program of its own inside the package."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from wavemma import _core


def main() -> NoReturn:
    """Becomes that program."""
    program = Path(_core.__file__).with_name("wavemma")
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
