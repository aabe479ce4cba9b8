import sys

from superlearner.cli import main

sys.exit(main())
