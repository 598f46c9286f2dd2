"""``python -m tensorlab`` is the ``tensorlab`` command."""

import sys

from tensorlab._cli.main import main

if __name__ == "__main__":
    sys.exit(main())
