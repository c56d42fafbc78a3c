"""All that the worker knows of Django: a scratch database in memory, its rows, and requests."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import os
import random
import sys
import uuid
from collections.abc import Iterator
from typing import Any

from .determinism import NOW
from .protocol import FrameworkOptions, Hint, Recipe, RowPlan
from .references import reference_to, resolve

CLOCK_MODULE = "django.utils.timezone"
BOOKKEEPING = {"_state", "_prefetched_objects_cache", "_django_version", "creation_counter"}
BOOKKEEPING |= {"_sa_instance_state", "_sa_adapter"}
"""Attributes that are no part of an object's state."""
DELIBERATE_ERRORS = {"Http404"}
_FRAMEWORK_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions"]
_SET_ON_EACH_REQUEST = "GET POST META COOKIES FILES method path user session"
_WORDS = ["", "a", "b", "alpha", "Beta", "gamma ray"]


def set_up(options: FrameworkOptions, scratch: str) -> None:
    """With no settings to be found, the package is installed as an app of its own."""
    import django
    from django.conf import settings

    if options["settings"]:
        os.environ["DJANGO_SETTINGS_MODULE"] = options["settings"]
        aliases = list(settings.DATABASES) or ["default"]
    else:
        apps = [*_FRAMEWORK_APPS, *filter(None, [options["app"]])]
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


def describe_hint(kind: type, arguments: tuple[Any, ...]) -> Hint | None:
    if kind.__module__.partition(".")[0] != "django":
        return None
    if kind.__name__ == "QuerySet":
        return {"kind": "queryset", "reference": reference_to(arguments[0]) if arguments else ""}
    return {"kind": "request"} if kind.__name__ in ("HttpRequest", "WSGIRequest") else None


def describe_class(kind: Any) -> Hint | None:
    """For a model, a manager or a query set: a real one of the project's that is of this class."""
    if "django.db.models" not in sys.modules:
        return None
    from django.apps import apps
    from django.db import models

    if not (apps.ready and issubclass(kind, (models.Model, models.Manager, models.QuerySet))):
        return None
    if kind is models.Model:
        return {"kind": "model", "reference": ""}
    known = sorted(apps.get_models(), key=lambda model: model is not kind)
    managers = [
        {"t": "ref", "to": f"{reference_to(model)}.{manager.name}"}
        for model in known
        for manager in model._meta.managers
        if isinstance(manager, kind)
    ]
    for model in known:
        if issubclass(model, kind):
            return {"kind": "model", "reference": reference_to(model)}
        if isinstance(model._default_manager.all(), kind):
            return {"kind": "queryset", "reference": reference_to(model)}
    return {"kind": "choice", "options": managers} if managers else None


def apis() -> Iterator[tuple[str, list[str]]]:
    if models := sys.modules.get("django.db.models"):
        yield "queryset", dir(models.QuerySet)
    if http := sys.modules.get("django.http"):
        yield "request", dir(http.HttpRequest) + _SET_ON_EACH_REQUEST.split()


def is_query(value: Any) -> bool:
    return hasattr(type(value), "_fetch_all")


def is_manager(value: Any) -> bool:
    return hasattr(type(value), "_queryset_class")


def rows_of(value: Any) -> Any:
    """Of a plain query set, which stays as lazy as it was. None for any other value."""
    if not (type(value).__module__.partition(".")[0] == "django" and is_query(value)):
        return None
    return list(value.all()) if value._result_cache is None else value


def pairs_of(mapping: Any) -> list[Any]:
    """A QueryDict's `items` has only the last value of each key."""
    return list(getattr(mapping, "lists", mapping.items)())


def catalogue() -> dict[str, list[str]]:
    """Each model, with the names that its instances answer to."""
    from django.apps import apps

    fields = {
        model: [each.name for each in model._meta.get_fields()] for model in apps.get_models()
    }
    return {reference_to(model): sorted({*dir(model), *names}) for model, names in fields.items()}


def build(recipe: Recipe, content: dict[str, Any]) -> Any:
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
        from django.contrib.auth import get_user_model, models

        users = [*get_user_model()._default_manager.order_by("pk"), models.AnonymousUser()]
        request.user = users[pick % len(users)]
    return request


class Rows:
    """Fills the planned models' tables. Trials in a row with one plan and seed share the work."""

    def __init__(self) -> None:
        self._filling = contextlib.ExitStack()
        self._key: Any = None
        self._filled: list[Any] = []

    @contextlib.contextmanager
    def lent(self, plan: RowPlan, seed: int) -> Iterator[list[Any]]:
        """Gives the models that were filled, and undoes whatever is done to their rows."""
        from django.core.cache import caches

        if self._key != (plan, seed):
            self._key = None
            self._filling.close()
            self._filling.enter_context(_undone())
            maker = _RowMaker(random.Random(seed), plan["constants"], *plan["counts"])
            for reference in plan["models"]:
                maker.fill(resolve(reference))
            maker.link()
            self._filled = [model for model in maker.made if not _is_given(model)]
            self._key = plan, seed
        try:
            with _undone():
                yield self._filled
        finally:
            for cache in caches.all():
                cache.clear()


@contextlib.contextmanager
def _undone() -> Iterator[None]:
    from django.db import transaction

    with transaction.atomic():
        try:
            yield
        finally:
            transaction.set_rollback(True)


@contextlib.contextmanager
def statements() -> Iterator[list[str]]:
    from django.db import connection

    seen: list[str] = []

    def record(execute: Any, sql: str, *rest: Any) -> Any:
        if "SAVEPOINT" not in sql:
            seen.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(record):
        yield seen


def put_rows(recorded: list[str]) -> None:
    """A table that has changed since they were recorded is left empty."""
    for statement in recorded:
        with contextlib.suppress(Exception):
            sys.modules["django.db"].connection.connection.execute(statement)


def tables(filled: list[Any], executed: list[str]) -> dict[str, Any]:
    """The rows of each table that was filled or written to, and the mail that was sent."""
    from django.apps import apps
    from django.core import mail
    from django.db import connection

    writes = " ".join(sql for sql in executed if not sql.startswith("SELECT"))
    found = {}
    connection.needs_rollback = False
    with connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if model in filled or f'"{model._meta.db_table}"' in writes:
                cursor.execute(f'SELECT * FROM "{model._meta.db_table}" ORDER BY 1')
                if content := cursor.fetchall():
                    found[model._meta.db_table] = content
    sent = [(each.subject, each.body, each.recipients()) for each in vars(mail).pop("outbox", [])]
    return {**found, "mail": sent} if sent else found


def _is_given(model: Any) -> bool:
    """Django itself makes these rows, one for each model or action."""
    return model._meta.label in ("contenttypes.ContentType", "auth.Permission")


class _RowMaker:
    def __init__(self, rng: random.Random, constants: list[Any], fewest: int, most: int) -> None:
        self._rng, self._counts = rng, (fewest, most)
        self._words = _WORDS + [each for each in constants if isinstance(each, str)]
        numbers = [each for each in constants if isinstance(each, int) and abs(each) < 2**31]
        near = (each + step for each in numbers for step in (-1, 0, 1))
        self._numbers = [0, 1, 2, 3, 10, *near]
        self.made: dict[Any, list[Any]] = {}

    def fill(self, model: Any) -> list[Any]:
        """Rows go in without `save`, so no signal or override runs before the code under test."""
        from django.db import IntegrityError, transaction

        if model in self.made:
            return self.made[model]
        made = self.made[model] = []
        if _is_given(model):
            made += model._base_manager.order_by("-pk")[:24]
            return made
        own = [each for each in model._meta.concrete_fields if not each.auto_created]
        fields = [each for each in own if not getattr(each, "generated", False)]
        for number in range(self._rng.randint(*self._counts)):
            row = model(**{each.name: self._value(each, number) for each in fields})
            with contextlib.suppress(IntegrityError, ValueError), transaction.atomic():
                if model._meta.concrete_model._meta.parents:
                    row.save()
                else:
                    model._base_manager.bulk_create([row])
                made.append(row)
        return made

    def link(self) -> None:
        for model, made in list(self.made.items()):
            for field in model._meta.many_to_many:
                through, others = field.remote_field.through, self.made.get(field.related_model)
                if through._meta.auto_created and others and made:
                    self.fill(through)

    def _value(self, field: Any, number: int) -> Any:
        from django.conf import settings

        rng, kind = self._rng, field.get_internal_type()
        if field.null and rng.random() < 0.25:
            return None
        if field.is_relation:
            others = self.fill(field.related_model)
            return rng.choice(others) if others else None
        if field.choices:
            return rng.choice(field.flatchoices)[0]
        amount = number + 1 if field.unique else rng.choice(self._numbers)
        if "Integer" in kind or "Auto" in kind:
            return abs(amount) if "Positive" in kind else amount
        if kind in ("CharField", "TextField", "SlugField"):
            suffix = str(number) if field.unique and number else ""
            return (rng.choice(self._words) + suffix)[-(field.max_length or 99) :]
        seconds = NOW + rng.randint(-40, 10) * 86400
        moment = datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc)
        if kind == "DecimalField":
            return decimal.Decimal(amount % 10 ** (field.max_digits - field.decimal_places))
        values = {
            "BooleanField": rng.random() < 0.5,
            "FloatField": amount / 2,
            "DateTimeField": moment if settings.USE_TZ else moment.replace(tzinfo=None),
            "DateField": moment.date(),
            "TimeField": moment.time(),
            "DurationField": datetime.timedelta(hours=amount),
            "UUIDField": uuid.UUID(int=rng.getrandbits(128)),
            "GenericIPAddressField": f"192.0.2.{number % 256}",
            "JSONField": field.get_default() if field.has_default() else {},
        }
        return values[kind] if kind in values else field.get_default()
