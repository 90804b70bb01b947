"""Starting Django. Commands import services only after this, which also keeps `--help` quick."""

import atexit
import os


def start_django(*, migrate: bool = True) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.settings"
    import django

    django.setup()
    from annotation.services.database import close_connections, prepare_database

    atexit.register(close_connections)
    if migrate:
        prepare_database()
