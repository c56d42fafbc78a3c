"""Django on a scratch SQLite database in memory, and the objects that its code is given."""

from __future__ import annotations

import importlib
import os
from typing import Any

from .values import reference_to, resolve

_FRAMEWORK_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions"]


def set_up(settings_module: str | None, app: str, scratch: str) -> None:
    """With no settings to be found, the package is installed as an app of its own."""
    import django
    from django.conf import settings

    if settings_module:
        os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
        aliases = list(settings.DATABASES) or ["default"]
    else:
        apps = [*_FRAMEWORK_APPS, *filter(None, [app])]
        engine = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
        settings.configure(
            INSTALLED_APPS=apps, SECRET_KEY="scratch", TEMPLATES=[engine], USE_TZ=True
        )
        aliases = ["default"]
    in_memory = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.DATABASES = {alias: dict(in_memory) for alias in aliases}
    local_cache = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
    settings.CACHES = {alias: dict(local_cache) for alias in settings.CACHES}
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    settings.MEDIA_ROOT, settings.LOGGING, settings.ALLOWED_HOSTS = scratch, {}, ["*"]
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    django.setup()


def create_tables() -> None:
    """From the models, not the migrations, which may be slow or written for another database."""
    from django.apps import apps
    from django.db import connection

    existing = set(connection.introspection.table_names())
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if not model._meta.proxy and model._meta.db_table not in existing:
                existing.add(model._meta.db_table)
                editor.create_model(model)
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.management import create_permissions

        for app in apps.get_app_configs():
            create_permissions(app, verbosity=0)


def describe_class(kind: Any) -> dict[str, Any] | None:
    """For a model, a manager or a query set: a real one of the project's that is of this class."""
    from django.apps import apps
    from django.db import models

    if not (apps.ready and issubclass(kind, (models.Model, models.Manager, models.QuerySet))):
        return None
    if kind is models.Model:
        return {"kind": "model", "class": ""}
    known = sorted(apps.get_models(), key=lambda model: model is not kind)
    managers = [
        {"t": "ref", "to": f"{reference_to(model)}.{manager.name}"}
        for model in known
        for manager in model._meta.managers
        if isinstance(manager, kind)
    ]
    for model in known:
        if issubclass(model, kind):
            return {"kind": "model", "class": reference_to(model)}
        if isinstance(model._default_manager.all(), kind):
            return {"kind": "queryset", "class": reference_to(model)}
    return {"kind": "choice", "options": managers} if managers else None


def catalogue() -> dict[str, list[str]]:
    """Each model, with the names that its instances answer to."""
    from django.apps import apps

    return {
        reference_to(model): sorted(
            {*dir(model), *(each.name for each in model._meta.get_fields())}
        )
        for model in apps.get_models()
    }


def build(recipe: dict[str, Any], content: dict[str, Any]) -> Any:
    if recipe["as"] == "request":
        return _request(recipe["pick"], content)
    everything = resolve(recipe["of"])._default_manager.all()
    if recipe["as"] == "queryset":
        return everything
    instances = list(everything.order_by("pk"))
    return instances[recipe["pick"] % len(instances)]


def _request(pick: int, content: dict[str, Any]) -> Any:
    from django.apps import apps
    from django.test import RequestFactory

    data = {key: value for key, value in content.pop("data").items() if value is not None}
    request = getattr(RequestFactory(), content.pop("method"))("/", data)
    request.session = {}
    if apps.is_installed("django.contrib.auth"):
        auth = importlib.import_module("django.contrib.auth.models")
        users = [*auth.auth.get_user_model()._default_manager.order_by("pk"), auth.AnonymousUser()]
        request.user = users[pick % len(users)]
    return request
