import sys

from gnembed.cli import main

sys.exit(main())
