"""`python -m reslrb_core.cli`, for where the package is not installed and so has no command."""

import sys

from . import main

if __name__ == "__main__":
    sys.exit(main())
