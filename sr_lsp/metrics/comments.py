"""Whether a comment or docstring tells the reader anything that the code does not."""

import ast
import re

from sr_lsp.base.text import word_set
from sr_lsp.metrics.names import split_name
from sr_lsp.syntax.module import Comment, Definition, Module, compile_quietly

_FILLER = word_set("""
    a all an and are as at be by each for from given here if in into is it its new not of on or our
    so that the their them then these this through to we when whether which while with over using
    add append assign calculate call check code compute condition convert create current decrement
    define display element else empty equal function get import increase increment initialize
    initialise input integer item iterate line list loop main method number one output print
    process program range read result return set store string take update user value variable zero
    comment todo
""")


def says_something(prose: str, code: str) -> bool:
    """Whether the prose holds at least two words that neither the code nor its keywords give."""
    if len(re.findall(r"[\u2e80-\U0003ffff]", prose)) >= 2:
        return True
    return len(content_words(prose) - {*map(_stem, _words(code))}) >= 2


def content_words(text: str) -> set[str]:
    """Their stems."""
    return {_stem(word) for word in {*_words(text)} if len(word) > 2} - _FILLER_STEMS


def is_informative(module: Module, comment: Comment) -> bool:
    prose = comment.text.lstrip("# ")
    if comment.is_directive or _is_code(prose):
        return False
    return says_something(prose, code_beside(module, comment))


def has_informative_docstring(node: Definition | ast.Module) -> bool:
    header = ""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        header = f"{node.name} {ast.unparse(node.args)}"
    return says_something(ast.get_docstring(node) or "", header)


def code_beside(module: Module, comment: Comment) -> str:
    before = module.text[module.lines.start(comment.line) : comment.span.start]
    if before.strip():
        return before
    below = (module.lines[line].strip() for line in range(comment.line + 1, len(module.lines)))
    return next((line for line in below if line and not line.startswith("#")), "")


def _is_code(prose: str) -> bool:
    if not re.search(r"[=(\[]", prose):
        return False
    try:
        compile_quietly(prose + (" pass" if prose.endswith(":") else ""), ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _words(text: str) -> list[str]:
    return [word for token in {*re.findall(r"\w+", text)} for word in split_name(token)]


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w\w\w)(ing|ed|es|e|s)$", "", word)


_FILLER_STEMS = {*map(_stem, _FILLER)}
