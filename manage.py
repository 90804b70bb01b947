#!/usr/bin/env python
"""Django's own commands, such as migrate and shell. Everyday work goes through `blindpanel`."""

import os
import sys

from django.core.management import execute_from_command_line

from annotation.errors import UserError

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.settings"
    try:
        execute_from_command_line(sys.argv)
    except UserError as error:
        sys.exit(str(error))
