"""The values and the answers of one case, as Python that builds them."""

import ast
import contextlib
import keyword
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sr_lsp.checks.render import place_of, tuple_text, value_text
from sr_lsp.checks.traces import events_of
from sr_lsp.sandbox.worker.protocol import JSON_TEXT, Case, Recipe, Report, kind_of
from sr_lsp.sandbox.worker.world import World

_COLLECTIONS = {
    "list": "{}",
    "set": "set({})",
    "frozenset": "frozenset({})",
    "deque": "collections.deque({})",
    "iter": "(each for each in {})",
}
_FROM_TEXT = {
    "decimal": "decimal.Decimal({!r})",
    "fraction": "fractions.Fraction({!r})",
    "date": "datetime.date.fromisoformat({!r})",
    "datetime": "datetime.datetime.fromisoformat({!r})",
    "timedelta": "datetime.timedelta(seconds={!r})",
    "uuid": "uuid.UUID({!r})",
    "stream": "io.StringIO({!r})",
}
LIBRARIES = """asyncio collections contextlib datetime decimal fractions importlib io itertools json
    logging numpy os pandas pathlib random subprocess sys tempfile time uuid warnings""".split()  # noqa: SIM905
_TAKEN = (*LIBRARIES, "subject", "result", "error", "answer", "answers", "mock", "list", "vars")
_ITEMS = ("size", "index", "each", "await each")


class UnspellableError(Exception):
    """No Python builds that value."""


class Speller:
    def __init__(self, module: str, case: Case, reports: Sequence[Report], *, forced: bool) -> None:
        """If `forced`, attributes are put in behind the back of a frozen or abstract class."""
        self._module, self._case, self._reports, self._forced = module, case, reports, forced
        self._world = World()
        self._world.begin(case)
        self._given = {k: v for each in reports for k, v in each.get("given", {}).items()}
        self._uses = [use for each in reports for use in each.get("uses", ())]
        self._names, self._inlined = set(_TAKEN), set[str]()
        self.lines: list[str] = []
        """Statements that must run before the expressions given so far."""
        self.imports: set[str] = set()

    def bind(self, label: str, text: str) -> str:
        """Gives the name of a new variable with that value."""
        name = re.sub(r"\W+", "_", label).strip("_") or "value"
        while name in self._names or keyword.iskeyword(name) or not name.isidentifier():
            name = f"a_{name}"
        self._names.add(name)
        self.lines.append(f"{name} = {text}")
        return name

    def reference(self, reference: str) -> str:
        module, _, name = reference.partition(":")
        if module in ("builtins", self._module):
            return name if module == "builtins" else f"subject.{name}"
        self.imports.add(module)
        return f"{module}.{name}"

    def value(self, recipe: Recipe, label: str) -> str:
        if recipe == JSON_TEXT and "json" in self._given:
            return f"json.dumps({self._answer('json', 'json')}, default=repr)"
        kind = kind_of(recipe)
        if not isinstance(recipe, dict) or kind == "bytes":
            return value_text(recipe)
        if kind in (*_COLLECTIONS, "tuple", "fixed"):
            items = [self.value(each, f"{label}[{at}]") for at, each in enumerate(recipe["v"])]
            form = _COLLECTIONS.get(kind)
            return form.format(f"[{', '.join(items)}]") if form else tuple_text(items)
        if kind in _FROM_TEXT:
            return _FROM_TEXT[kind].format(recipe.get("as", recipe.get("v")))
        return self._made(recipe, label)

    def _made(self, recipe: Recipe, label: str) -> str:
        match recipe["t"]:
            case "dict":
                pairs = ((self.value(k, label), k, v) for k, v in recipe["v"])
                text = _braced({key: self.value(v, f"{label}[{k!r}]") for key, k, v in pairs})
            case "row":
                fields = recipe["v"].items()
                text = _braced({repr(k): self.value(v, f"{label}.{k}") for k, v in fields})
            case "choice":
                text = self.value(recipe["of"][recipe["pick"]], label)
            case "ref":
                text = self.reference(recipe["to"])
            case "standin":
                text = self._answer(label, recipe.get("at") or re.sub(r"\[[^]]*\]", "[]", label))
            case "mapping":
                text = self._mapping(recipe, label)
            case "object":
                text = self._object(recipe, label)
            case "array":
                items = self.value(recipe | {"t": "list"}, label)
                text = f"numpy.array({items}, dtype={recipe['dtype']!r})"
            case "frame" | "series":
                text = self._frame(recipe, label)
            case "file" | "folder":
                text = self._path(recipe, "".join(filter(str.isalnum, label)))
            case _:
                raise UnspellableError
        return text

    def _answer(self, label: str, place: str) -> str:
        with contextlib.suppress(KeyError):
            if kind_of(recipe := self._world.recipe_at(place, f"{label} 0")) != "standin":
                self._inlined.add(label)
                return self.value(recipe, label)
        return f"answer({label!r})"

    def _mapping(self, recipe: Recipe, label: str) -> str:
        place, settled = recipe["at"], recipe["settled"]
        asked = [key for at, how, key in self._uses if (at, how) == (place, "key")]
        found = (
            key
            for key in asked
            if key not in (*settled, None) and self._world.roll(f"has {label}[{key!r}]", 3)
        )
        steps = {k: f"[{k!r}]" if k in settled else "[?]" for k in (*recipe["keys"], *found)}
        return _braced(
            {repr(k): self._answer(f"{label}[{k!r}]", place + step) for k, step in steps.items()}
        )

    def _object(self, recipe: Recipe, label: str) -> str:
        kind = self.reference(recipe["of"])
        if self._forced:
            self.lines.append(f"{kind}.__abstractmethods__ = frozenset()")
        if recipe["init"] is None:
            made = f"{kind}.__new__({kind})"
        else:
            given = {k: self.value(v, f"{label}.{k}") for k, v in recipe["init"].items()}
            made = (
                f"{kind}({', '.join(v if k.isdigit() else f'{k}={v}' for k, v in given.items())})"
            )
        if not (recipe["v"] or recipe.get("history")):
            return made
        name = self.bind(kind.rpartition(".")[2].lower(), made)
        for key, each in recipe["v"].items():
            text = self.value(each, f"{label}.{key}")
            forced = f"object.__setattr__({name}, {key!r}, {text})"
            self.lines.append(forced if self._forced else f"{name}.{key} = {text}")
        for method, arguments in recipe.get("history", ()):
            self.lines.append(f"{name}.{method}({', '.join(map(value_text, arguments))})")
        return name

    def _frame(self, recipe: Recipe, label: str) -> str:
        columns = {}
        for name, dtype in recipe["dtypes"].items():
            cells = ", ".join(self.value(row["v"][name], label) for row in recipe["v"])
            typed = "" if dtype == "str" and cells else f", dtype={dtype!r}"
            columns[repr(name)] = f"pandas.Series([{cells}]{typed})"
        text, count = f"pandas.DataFrame({_braced(columns)})", len(recipe["v"])
        if recipe["index"] == "shuffled":
            text += f".set_axis({[(7 * at + 3) % 1009 for at in range(count)][::-1]})"
        elif recipe["index"] == "dates":
            text += f".set_axis(pandas.date_range('2023-12-28', periods={count}))"
        return f"{text}.iloc[:, 0]" if recipe["t"] == "series" else text

    def _path(self, recipe: Recipe, name: str) -> str:
        if recipe["t"] == "folder":
            for each in recipe["as"]:
                self.lay(f"{name}/{each}", f"{each}\n")
            return repr(name)
        if not self._world.is_laid(name := f"{name}.txt"):
            self.lay(name, recipe["v"])
        return f"pathlib.Path({name!r})" if recipe["path"] else repr(name)

    def lay(self, name: str, recipe: Recipe) -> None:
        if folder := name.rpartition("/")[0]:
            self.lines.append(f"os.makedirs({folder!r}, exist_ok=True)")
        kind = recipe["t"] if isinstance(recipe, dict) else "text"
        if kind == "link":
            self.lines.append(f"os.symlink(os.path.abspath('linked'), {name!r})")
            name, kind = "linked", recipe["as"]
        if kind == "folder":
            self.lay(f"{name}/a.txt", JSON_TEXT)
        elif kind == "text":
            text = self.value(recipe if isinstance(recipe, str) else JSON_TEXT, name)
            self.lines.append(f"pathlib.Path({name!r}).write_text({text}, 'utf-8')")

    def answers(self) -> None:
        """Those that the values spelled so far do not hold."""
        table: dict[str, str] = {}
        for label in sorted(self._given, key=len):
            if label not in self._inlined and label != "json":
                text = self.value(self._given[label], label)
                if parsed := re.fullmatch(r"json\((.*)\)", label):
                    table[parsed[1]] = f"json.dumps({text}, default=repr)"
                else:
                    table[label] = text
        table |= {k: repr(v) for k, v in self._sizes() if v}
        table |= dict(self._faults())
        self.lines += [f"answers[{label!r}] = {text}" for label, text in table.items()]

    def _sizes(self) -> Iterator[tuple[str, int]]:
        roll = self._world.roll
        for label, how in sorted({(e[0], e[1]) for r in self._reports for e in r["questions"]}):
            details = [d for at, h, d in self._uses if h == how and place_of(at) == place_of(label)]
            if how in _ITEMS:
                size = roll(f"size {label.replace(' != ', ' == ')} 0", 4)
                yield f"len({label})", int(not size) if " != " in label else size
            elif how == "unpack" and details:
                yield f"len({label})", details[0]
            for key in details if how == "has" else ():
                yield f"{key!r} in {label}", bool(roll(f"has {label}[{key!r}]", 2))

    def _faults(self) -> Iterator[tuple[str, str]]:
        for place, first, count, kind in self._case.get("faults", ()):
            error = f"{self.reference(kind)}('it failed')"
            for report in self._reports:
                attempts = [*_attempts(report, place_of(place), self._world)]
                yield from ((label, error) for label in attempts[first : first + count])


def _attempts(report: Report, place: str, world: World) -> Iterator[str]:
    """The label of each answer at that place, in turn. The first item of a stream never fails."""
    if place.endswith("[]"):
        for label, how in report["questions"]:
            if how.endswith("each") and place_of(label) == place[:-2]:
                yield from (f"{label}[{at}]" for at in range(1, world.roll(f"size {label} 0", 4)))
    counts = Counter[str]()
    for event in events_of(report):
        if event[0] == "call" and place_of(label := event[1]) == place:
            counts[label] += 1
            yield f"{label}()#{counts[label]}".removesuffix("#1")


def libraries_in(script: str) -> set[str]:
    nodes = ast.walk(ast.parse(script))
    return {each.id for each in nodes if isinstance(each, ast.Name)} & set(LIBRARIES)


def _braced(pairs: dict[str, str]) -> str:
    return f"{{{', '.join(f'{key}: {value}' for key, value in pairs.items())}}}"
