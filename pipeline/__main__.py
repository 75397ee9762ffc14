"""`python -m pipeline` is `fewtag`."""

import sys

from pipeline.cli.main import main

sys.exit(main())
