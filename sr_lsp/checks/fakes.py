"""The source of the class that takes the place of stand-ins in a script."""

from collections.abc import Collection

_CORE = """\
answers = {}  # Any other answer is a new Fake.

def answer(name):
    value = answers.setdefault(name, Fake(name))
    if isinstance(value, BaseException):
        raise value
    return value

class Fake:
    def __init__(self, name): vars(self).update(_name=name, _calls=[])
    def __repr__(self): return f"<{self._name}>"
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        if name.endswith(("Error", "Exception")):
            return answers.setdefault(name, type(name, (Exception,), {}))
        return answer(f"{self._name}.{name}")"""
_CALL = """\
    def __call__(self, *args, **kwargs):
        self._calls.append(args)
        print("calls", self._name, *map(repr, args), kwargs or "")
        return answer(self._name + f"()#{len(self._calls)}".removesuffix("#1"))"""
_SIZE = """\
    def __len__(self): return answers.get(f"len({self._name})", 0)"""
_ITEM = """\
    def __getitem__(self, key):
        return answer(f"{self._name}[{key % (len(self) or 1) if type(key) is int else key!r}]")"""
_EACH = """\
    def __iter__(self): return (answer(f"{self._name}[{at}]") for at in range(len(self)))"""
_AWAIT_EACH = """\
    async def __aiter__(self):
        print("awaits each of", self._name)
        for each in self:
            yield each"""
_AWAIT = """\
    def __await__(self):
        print("awaits", self._name)
        yield from ()
        return answer(f"(await {self._name})")"""
_WITH = """\
    def __enter__(self): return answer(f"{self._name}.__enter__")()
    def __exit__(self, kind, *_): print("leaves", self._name, kind)
    async def __aenter__(self): return self.__enter__()
    async def __aexit__(self, *error): self.__exit__(*error)"""
_WRITE = """\
    def __setattr__(self, name, value): self._set(f"{self._name}.{name}", value)
    def __setitem__(self, key, value): self._set(f"{self._name}[{key!r}]", value)
    def _set(self, name, value):
        answers[name] = value
        print("sets", name, "to", repr(value))"""
_DELETE = """\
    def __delitem__(self, key): print("deletes", self._name, repr(key))
    def __delattr__(self, name): print("deletes", self._name, name)"""
_HAS = """\
    def __contains__(self, key): return answers.get(f"{key!r} in {self._name}", False)"""
_OPERATOR = """\
    def __{}__(self, other): return answer(f"({{self._name}} {} {{getattr(other, '_name', repr(other))}})")"""  # noqa: E501
_NAMES = "eq ne lt le gt ge add sub mul truediv floordiv mod and or"
OPERATORS = dict(zip("== != < <= > >= + - * / // % & |".split(), _NAMES.split(), strict=True))  # noqa: SIM905
_METHODS = {
    _CALL: ("call", "with"),
    _SIZE: ("size", "index", "each", "unpack", "await each"),
    _ITEM: ("key", "index"),
    _EACH: ("each", "unpack", "await each"),
    _AWAIT_EACH: ("await each",),
    _AWAIT: ("await",),
    _WITH: ("with",),
    _WRITE: ("written",),
    _DELETE: ("del",),
    _HAS: ("has",),
    **{_OPERATOR.format(name, sign): (sign,) for sign, name in OPERATORS.items()},
    "    __hash__ = object.__hash__": ("==",),
}


def fake_class(uses: Collection[str]) -> str:
    """With only the methods that those ways of using a stand-in need."""
    return "\n".join([_CORE, *(k for k, v in _METHODS.items() if any(e in uses for e in v))])
