"""Django on a scratch SQLite database in memory, with generated rows."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import importlib
import os
import random
import uuid
from collections.abc import Iterator
from typing import Any

from .chance import NOW
from .values import reference_to, resolve

_FRAMEWORK_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions"]
_WORDS = ["", "a", "b", "alpha", "Beta", "gamma ray"]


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


class Rows:
    """Fills the planned models' tables. Trials in a row with one plan and seed share the work."""

    def __init__(self) -> None:
        self._filling = contextlib.ExitStack()
        self._key: Any = None
        self._filled: list[Any] = []

    @contextlib.contextmanager
    def lent(self, plan: dict[str, Any], seed: int) -> Iterator[list[Any]]:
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


def _is_given(model: Any) -> bool:
    """Django itself makes these rows, one for each model or action."""
    return model._meta.label in ("contenttypes.ContentType", "auth.Permission")


class _RowMaker:
    def __init__(self, chance: random.Random, constants: list[Any], fewest: int, most: int) -> None:
        self._chance, self._counts = chance, (fewest, most)
        self._words = _WORDS + [each for each in constants if isinstance(each, str)]
        numbers = [each for each in constants if isinstance(each, int) and abs(each) < 2**31]
        self._numbers = [
            0,
            1,
            2,
            3,
            10,
            *(near for each in numbers for near in (each - 1, each, each + 1)),
        ]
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
        fields = [
            each
            for each in model._meta.concrete_fields
            if not each.auto_created and not getattr(each, "generated", False)
        ]
        for number in range(self._chance.randint(*self._counts)):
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

        chance, kind = self._chance, field.get_internal_type()
        if field.null and chance.random() < 0.25:
            return None
        if field.is_relation:
            others = self.fill(field.related_model)
            return chance.choice(others) if others else None
        if field.choices:
            return chance.choice(field.flatchoices)[0]
        amount = number + 1 if field.unique else chance.choice(self._numbers)
        if "Integer" in kind or "Auto" in kind:
            return abs(amount) if "Positive" in kind else amount
        if kind in ("CharField", "TextField", "SlugField"):
            return (chance.choice(self._words) + str(number or "") * field.unique)[
                -(field.max_length or 99) :
            ]
        moment = datetime.datetime.fromtimestamp(
            NOW + chance.randint(-40, 10) * 86400, datetime.timezone.utc
        )
        if kind == "DecimalField":
            return decimal.Decimal(amount % 10 ** (field.max_digits - field.decimal_places))
        values = {
            "BooleanField": chance.random() < 0.5,
            "FloatField": amount / 2,
            "DateTimeField": moment if settings.USE_TZ else moment.replace(tzinfo=None),
            "DateField": moment.date(),
            "TimeField": moment.time(),
            "DurationField": datetime.timedelta(hours=amount),
            "UUIDField": uuid.UUID(int=chance.getrandbits(128)),
            "GenericIPAddressField": f"192.0.2.{number % 256}",
            "JSONField": field.get_default() if field.has_default() else {},
        }
        return values[kind] if kind in values else field.get_default()
