"""Django's tests, with a database and a cache that need no server."""

from __future__ import annotations

import os
from typing import Any

from . import with_unittest
from .recorder import Recorder

_LOCAL_CACHE = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
_QUICK_HASHER = "django.contrib.auth.hashers.MD5PasswordHasher"


def keep_local(recorder: Recorder) -> None:
    """Whoever sets Django up, and with whatever settings."""
    import django

    real = django.setup

    def setup(*given: Any, **named: Any) -> None:
        django.setup = real
        _localise(recorder)
        real(*given, **named)

    django.setup = setup
    os.environ["DJANGO_TEST_PROCESSES"] = "1"


def _localise(recorder: Recorder) -> None:
    from django.conf import settings

    for database in settings.DATABASES.values():
        engine = database.get("ENGINE", "dummy")
        if not any(each in engine for each in ("sqlite", "spatialite", "dummy")):
            database.update(ENGINE="django.db.backends.sqlite3", NAME=":memory:", OPTIONS={})
            database.get("TEST", {}).update(NAME=None)
            why = f"The project's tests ran on SQLite, in place of {engine}"
            recorder.say({"kind": "remark", "why": why})
    for alias, cache in settings.CACHES.items():
        if any(each in cache.get("BACKEND", "").lower() for each in ("redis", "memcache")):
            settings.CACHES[alias] = {**_LOCAL_CACHE, "LOCATION": alias}
    # The usual one is slow on purpose, and would take most of the time.
    if not settings.is_overridden("PASSWORD_HASHERS"):
        settings.PASSWORD_HASHERS = [_QUICK_HASHER, *settings.PASSWORD_HASHERS]


def run(recorder: Recorder, targets: list[str], settings_module: str) -> None:
    import django
    from django.conf import settings
    from django.test.utils import get_runner

    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    django.setup()
    if labels := with_unittest.imported(recorder, targets):
        with_unittest.watch(recorder, "Django's runner")
        get_runner(settings)(interactive=False, verbosity=0).run_tests(labels)
