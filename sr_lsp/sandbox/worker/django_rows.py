"""Generated rows in Django's scratch database, and what a run does to them."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import random
import uuid
from collections.abc import Iterator
from typing import Any

from .determinism import NOW
from .values import resolve

_WORDS = ["", "a", "b", "alpha", "Beta", "gamma ray"]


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


def _is_given(model: Any) -> bool:
    """Django itself makes these rows, one for each model or action."""
    return model._meta.label in ("contenttypes.ContentType", "auth.Permission")


class _RowMaker:
    def __init__(self, rng: random.Random, constants: list[Any], fewest: int, most: int) -> None:
        self._rng, self._counts = rng, (fewest, most)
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
            return (rng.choice(self._words) + str(number or "") * field.unique)[
                -(field.max_length or 99) :
            ]
        moment = datetime.datetime.fromtimestamp(
            NOW + rng.randint(-40, 10) * 86400, datetime.timezone.utc
        )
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
