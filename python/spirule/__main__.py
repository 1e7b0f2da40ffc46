"""`python -m spirule` runs the command, for when its folder is not on PATH."""

import subprocess
import sys

from . import command_path

sys.exit(subprocess.run([command_path(), *sys.argv[1:]], check=False).returncode)
