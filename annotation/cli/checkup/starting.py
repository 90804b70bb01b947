"""Starting Django for a checkup: past any setting that is wrong, and without making a home, a key or a database.

Run by root on a service's home, it would otherwise leave files there that the service cannot read.
"""

import os
import re
import secrets
from importlib import import_module
from types import ModuleType

from annotation import conf
from annotation.cli.checkup.findings import Finding, failure
from annotation.errors import UserError


def start_untouched() -> tuple[list[Finding], set[str]]:
    """Gives what is wrong, and the variables that had to be left out. It writes nothing, so a full disk is no bar."""
    home = conf.home_path()
    # For as long as the settings are read: a folder that exists, and a key, so that neither is made.
    stand_ins = {"BLINDPANEL_HOME": home.anchor, "BLINDPANEL_SECRET_KEY": secrets.token_hex(32)}
    given_key = os.environ.get("BLINDPANEL_SECRET_KEY", "").strip()
    os.environ |= stand_ins | ({"BLINDPANEL_SECRET_KEY": given_key} if given_key else {})
    findings, left_out = [], set[str]()
    while isinstance(settings := _settings(), UserError):
        blamed = next((name for name in re.findall(r"[A-Z][A-Z_]{4,}", str(settings)) if name in os.environ), None)
        if blamed is None or blamed in left_out:
            raise settings
        findings.append(failure("settings", str(settings), "No other command starts until it is put right."))
        left_out.add(blamed)
        os.environ[blamed] = stand_ins.get(blamed, "")

    import django

    from annotation.databases import connection_settings

    database = connection_settings(home)
    # A pool would turn a wrong password into a long wait and a bare timeout.
    if database["OPTIONS"].pop("pool", None):
        database["OPTIONS"].setdefault("connect_timeout", 10)
    vars(settings).update(HOME=home, DATABASES={"default": database})
    given_key = "" if "BLINDPANEL_SECRET_KEY" in left_out else given_key
    os.environ["DJANGO_SETTINGS_MODULE"] = settings.__name__
    os.environ |= {"BLINDPANEL_HOME": str(home), "BLINDPANEL_SECRET_KEY": given_key}
    django.setup()
    return findings, left_out


def _settings() -> ModuleType | UserError:
    try:
        return import_module("annotation.settings")
    except UserError as error:
        return error
