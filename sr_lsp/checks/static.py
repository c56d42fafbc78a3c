"""What can be said against a rewrite without running it."""

import ast
import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache

from sr_lsp.checks.evidence import Counterexample, Evidence, Verdict
from sr_lsp.syntax.module import Comment, Definition, Function, Module, last_name, walk, walk_own
from sr_lsp.syntax.scopes import parameters
from sr_lsp.syntax.units import Unit, blocks_in, definitions, qualified_name

_PLACEHOLDER = re.compile(
    r"\b(rest|remainder) of\b|\bunchanged\b|\bas (before|above)\b|\bgoes here\b"
    r"|\b(same|existing|original|previous|remaining|other|your) "
    r"(code|logic|methods|implementation)\b"
    r"|\b(remains?|stays?) the same\b|\bomitted\b",
    re.IGNORECASE,
)
_ELISION = re.compile(r"^#\s*(\.\.\.|…)|\bfor brevity\b", re.IGNORECASE)
_SILENCER = re.compile(r"#\s*(noqa|(type|pyright|ty):\s*ignore|pylint:\s*disable)", re.IGNORECASE)
_ALWAYS_DEFINED = {"__file__", "__path__", "__class__", "__builtins__", "__annotations__"}
_REACHES = {
    "into files": """
        open() .read_text() .write_text() .read_bytes() .write_bytes() .unlink() .rmdir() .mkdir()
        .to_csv() os.remove() os.rename() os.replace() os.makedirs() shutil tempfile shelve""",
    "into other processes": """
        subprocess multiprocessing ctypes os.system() os.popen() os.fork() os.kill()""",
    "the network": "socket urllib http requests httpx aiohttp smtplib ftplib",
    "for eval": "eval() exec() compile() __import__() pickle marshal",
}
_CACHES = {"cache", "lru_cache"}
_per_module = lru_cache(maxsize=4)
"""Every hunk of a proposal is held against the same original."""


def problems(old: Unit, new: Unit, *, script: bool) -> list[str]:
    """Reasons to reject the rewrite, worded for the model that wrote it."""
    return [
        *interface_changes(old, new, script=script),
        *_omissions(old, new),
        *_newer_syntax(old.module, new.module),
        *doubts(old, new),
        *(f"it drops the directive `{each}`" for each in _needed_directives(old, new)),
    ]


def doubts(old: Unit, new: Unit) -> list[str]:
    """What no run can clear."""
    return [
        *_decorator_changes(old, new),
        *_placeholders(old, new),
        *_undefined_names(old.module, new.module),
        *_further_reach(old.module, new.module),
    ]


def _code_of(line: str) -> str:
    return " ".join(re.findall(r"\w+|\S", line.partition("#")[0]))


def _without_names(code: str) -> str:
    return re.sub(r"\w+", lambda word: word[0] if keyword.iskeyword(word[0]) else "_", code)


def _needed_directives(old: Unit, new: Unit) -> list[str]:
    """The lost ones, but for those that silenced a checker about a line which is gone too."""
    before, after = ({_code_of(e) for e in each.module.text.splitlines()} for each in (old, new))
    renamed = set(map(_without_names, after - before))

    def is_needed(comment: str) -> bool:
        held = (each for each in old.module.text.splitlines() if each.rstrip().endswith(comment))
        is_there = (
            not e or e in after or _without_names(e) in renamed for e in map(_code_of, held)
        )
        return not _SILENCER.match(comment) or any(is_there)

    return list(filter(is_needed, _lost_comments(old, new, directives=True)))


def _further_reach(old: Module, new: Module) -> list[str]:
    """The definitions that are out of focus are read only if they could make a difference."""
    found = further_reach([old.tree], [new.tree])
    return further_reach([old.origin.tree], [new.tree]) if found else []


def further_reach(old: Iterable[ast.AST], new: Iterable[ast.AST]) -> list[str]:
    before, after = ({what for each in side for what in _reach(each)} for side in (old, new))
    return [f"it reaches {each}, which the original does not" for each in sorted(after - before)]


@_per_module
def imported_packages(module: Module) -> Set[str]:
    return _imported(module.tree)


def _imported(code: ast.AST) -> set[str]:
    found, pending = set(), [code]
    while pending:
        node = pending.pop()
        if hasattr(node, "body") or hasattr(node, "cases"):
            pending += (each for block in blocks_in(node) for each in block)
        elif isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.add(node.module)
    return found


@_per_module
def _reach(code: ast.AST) -> Set[str]:
    """What it can touch outside itself, by the names that it uses."""
    names = {each.partition(".")[0] for each in _imported(code)}
    for node in ast.walk(code):
        match node:
            case ast.Call(func=ast.Name(id="open"), args=[ast.Constant(value=0), *_]):
                continue
            case ast.Call(func=ast.Name(id=name)):
                names.add(f"{name}()")
            case ast.Call(func=ast.Attribute(attr=name, value=owner)):
                names |= {f".{name}()", f"{last_name(owner)}.{name}()"}
    return {what for what, marks in _REACHES.items() if names & set(marks.split())}


def notes(old: Unit, new: Unit) -> list[str]:
    """What the rewrite loses without being wrong."""
    lost = [f"Drops the comment `{each}`" for each in _lost_comments(old, new, directives=False)]
    lost += [f"Drops the directive `{each}`" for each in _lost_comments(old, new, directives=True)]
    after = definitions_by_name(new.module)
    return lost + [
        f"Drops the docstring of `{name}`"
        for name, node in definitions_by_name(old.module).items()
        if name in after and ast.get_docstring(node) and not ast.get_docstring(after[name])
    ]


def interface_differs(change: str) -> Evidence:
    example = Counterexample("any caller", "the interface", "as it was", change)
    return Evidence(Verdict.DIFFERENT, f"The interface differs: {change}.", counterexample=example)


def signature_change(old: Definition, new: Definition) -> str | None:
    """Apart from the name."""
    if header(old).replace(f" {old.name}(", f" {new.name}(", 1) != header(new):
        return f"it changes `{header(old)}` to `{header(new)}`"
    if _yields(old) != _yields(new):
        return f"`{old.name}` must {'stay' if _yields(old) else 'not become'} a generator"
    return None


def takes_the_same_calls(old: Definition, new: Definition) -> bool:
    """Whether the new one only adds parameters that need not be passed, or changes defaults."""
    if isinstance(old, ast.ClassDef) or isinstance(new, ast.ClassDef):
        return False
    before, after = _slots(old), _slots(new)
    is_same_kind = type(old) is type(new) and _yields(old) == _yields(new)
    is_widened = all(key in after and (after[key] or not before[key]) for key in before)
    is_shifted = old.args.vararg and len(old.args.args) != len(new.args.args)
    added = (after[key] for key in after.keys() - before.keys())
    return is_same_kind and is_widened and not is_shifted and all(added)


def is_called_otherwise(old: Function, new: Function) -> bool:
    """Whether it is private, and its callers must change with it."""
    is_private = bool(re.match(r"_[^_]", old.name))
    return is_private and bool(signature_change(old, new)) and not takes_the_same_calls(old, new)


def _slots(function: Function) -> dict[tuple[object, str], bool]:
    """Each parameter by how it is passed, with whether it may be left out."""
    given = function.args
    placed = [*given.posonlyargs, *given.args]
    required = len(placed) - len(given.defaults)
    found: dict[tuple[object, str], bool] = {
        ((at, each in given.posonlyargs), each.arg): at >= required
        for at, each in enumerate(placed)
    }
    keywords = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    found |= {("keyword", each.arg): default is not None for each, default in keywords}
    stars = ("*", given.vararg), ("**", given.kwarg)
    return found | {(star, each.arg): True for star, each in stars if each}


def interface_changes(
    old: Unit, new: Unit, *, script: bool, public_only: bool = False
) -> Iterator[str]:
    """With `public_only`, a name that starts with an underscore is free to go, or to take more.

    In a whole file that calls it, it may take anything, since its callers are judged.
    """
    if script and old.is_whole_file:
        return
    before, after = definitions_by_name(old.module), definitions_by_name(new.module)
    for name, node in before.items():
        if not old.span.contains(old.module.span(node)):
            continue
        is_free, now = public_only and re.match(r"_[^_]", node.name), after.get(name)
        if not now:
            if not is_free:
                yield f"`{name}` is missing"
        elif change := signature_change(node, now):
            calls = (each for each in ast.walk(old.module.tree) if isinstance(each, ast.Call))
            is_called = old.is_whole_file and node.name in (last_name(each) for each in calls)
            is_judged = isinstance(node, Function) and isinstance(now, Function) and is_called
            if not (is_free and (is_judged or takes_the_same_calls(node, now))):
                yield change
    for binding in old.bindings:
        shared = binding.scope.kind == "class" or (binding.scope.kind == "module" and not script)
        if shared and binding.is_variable and not (public_only and binding.name.startswith("_")):
            kept = new.module.scopes.find(binding.address)
            if not (kept and kept.kinds):
                yield f"`{binding.name}` is no longer defined, and other code can see it"


@_per_module
def definitions_by_name(module: Module) -> Mapping[str, Definition]:
    """Later ones of a name, such as a setter or an overload, are numbered for people to read."""
    found: dict[str, Definition] = {}
    counts: Counter[str] = Counter()
    for node in definitions(module):
        counts[name := qualified_name(module, node)] += 1
        found[name if counts[name] == 1 else f"{name} (definition {counts[name]})"] = node
    return found


def header(node: Definition) -> str:
    """The signature without annotations, which a rewrite is free to add."""
    if isinstance(node, ast.ClassDef):
        return f"class {node.name}({', '.join(map(ast.unparse, [*node.bases, *node.keywords]))})"
    function = ast.parse(f"def _({ast.unparse(node.args)}): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    for parameter in parameters(function.args):
        parameter.annotation = None
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    return f"{keyword} {node.name}({ast.unparse(function.args)})"


def _yields(node: Definition) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk_own(node.body))


def _decorator_changes(old: Unit, new: Unit) -> Iterator[str]:
    rewritten = definitions_by_name(new.module)
    for name, node in definitions_by_name(old.module).items():
        yield from decorator_change(name, node, rewritten.get(name, node))


def decorator_change(name: str, old: Definition, new: Definition) -> Iterator[str]:
    """A cache may be added, since running shows whether that is safe."""
    before = [ast.unparse(each) for each in old.decorator_list]
    after = [
        ast.unparse(each)
        for each in new.decorator_list
        if last_name(each) not in _CACHES or ast.unparse(each) in before
    ]
    if before != after:
        wanted = " ".join(f"`@{each}`" for each in before) or "none"
        yield f"`{name}` must keep its decorators: {wanted}"


def _newer_syntax(old: Module, new: Module) -> Iterator[str]:
    if new.downlevel and new.downlevel.python > (old.downlevel.python if old.downlevel else ()):
        yield f"it needs Python 3.{new.downlevel.python[1]}, which the original does not"


def _placeholders(old: Unit, new: Unit) -> Iterator[str]:
    """Words that may also be plain prose count only where some of the code has gone."""
    known = {comment.text for comment in old.module.comments}
    for comment in (each for each in new.comments if each.text not in known):
        text = comment.text
        if _ELISION.search(text) or (_PLACEHOLDER.search(text) and _has_lost_code(old, new)):
            yield f"`{text}` stands for code that is left out"


def _has_lost_code(old: Unit, new: Unit) -> bool:
    """Whether a call, attribute, operator or constant has gone from the unit altogether."""

    def marks(nodes: Iterable[ast.AST]) -> Counter[str]:
        return Counter(filter(None, map(_mark_of, nodes)))

    own, before = marks(walk(old.statements)), marks(ast.walk(old.module.tree))
    after = marks(ast.walk(new.module.tree))
    return any(after[each] <= before[each] - count for each, count in own.items())


def _mark_of(node: ast.AST) -> str:
    match node:
        case ast.Call() | ast.Attribute():
            return last_name(node)
        case ast.operator():
            return type(node).__name__
        case ast.Constant(value=value) if type(value) in (int, float, str):
            return ast.dump(node)
    return ""


def _omissions(old: Unit, new: Unit) -> Iterator[str]:
    if _stubs(new) > _stubs(old):
        yield "`...`, `pass` or NotImplementedError stands for code that is left out"
    for binding in old.bindings:
        kept = new.module.scopes.find(binding.address)
        is_parameter = "parameter" in binding.kinds and binding.scope.kind == "function"
        was_used = is_parameter and len(binding.uses) > 1 and binding.name not in ("self", "cls")
        if was_used and kept and len(kept.uses) == 1:
            yield f"it no longer uses `{binding.name}`, so something is left out"
    if _prints(old) and not _prints(new):
        yield "it no longer prints anything"
    after = {function.name: function for function in new.functions}
    for function in old.functions:
        if function.name in after and _returns(function) and not _returns(after[function.name]):
            yield f"`{function.name}` no longer returns a value"


def _stubs(unit: Unit) -> int:
    return sum(1 for node in walk(unit.statements) if _is_stub(unit.module, node))


def _is_stub(module: Module, node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant(value=value)):
            return value is ...
        case ast.Raise(exc=ast.expr() as error):
            return last_name(error) == "NotImplementedError"
    return isinstance(node, ast.Pass) and not isinstance(module.parents[node], ast.ExceptHandler)


def _prints(unit: Unit) -> bool:
    return any(last_name(node) in ("print", "stdout") for node in walk(unit.statements))


def _returns(function: Function) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in walk_own(function.body))


def _undefined_names(old: Module, new: Module) -> Iterator[str]:
    if "*" in old.scopes.module.bindings and "*" in new.scopes.module.bindings:
        return
    for name in sorted(unbound(new) - unbound(old) - new.hidden_names):
        yield f"`{name}` is not defined"


def unbound(module: Module) -> set[str]:
    return {
        name
        for name, binding in module.scopes.module.bindings.items()
        if not binding.kinds and not hasattr(builtins, name) and name not in _ALWAYS_DEFINED
    }


def _lost_comments(old: Unit, new: Unit, *, directives: bool) -> list[str]:
    def wordings(module: Module) -> dict[Comment, str]:
        """A name in backticks follows its variable when that is renamed."""
        chosen = (each for each in module.comments if each.is_directive == directives)
        return {each: re.sub(r"`\w+`", "``", each.text.rstrip()) for each in chosen}

    before = wordings(old.module)
    lost = Counter(before.values()) - Counter(wordings(new.module).values())
    return list(dict.fromkeys(e.text.rstrip() for e, wording in before.items() if wording in lost))
