"""`# sr-lsp: ignore` for a line, and `# sr-lsp: ignore-function` for the function that holds it.

Either may name measures, as in `# sr-lsp: ignore[nesting, complexity]`.
"""

import ast
import re

from sr_lsp.syntax.module import Comment, Function, Module, first_line, last_line

_DIRECTIVE = re.compile(r"#\s*sr-lsp:\s*ignore(-function)?(?![\w-])(?:\s*\[([^]]*)\])?")
_ALSO_CALLED = {"cognitive-complexity": ("nesting", "complexity")}


def is_silenced(module: Module, line: int, measure: str) -> bool:
    if "sr-lsp:" not in module.text:
        return False
    names = {measure, *_ALSO_CALLED.get(measure, ())}
    for comment in module.comments:
        match = _DIRECTIVE.search(comment.text)
        if not match or (match[2] and names.isdisjoint(re.findall(r"[\w-]+", match[2]))):
            continue
        if line in (_function_around(module, comment) if match[1] else [comment.line]):
            return True
    return False


def _function_around(module: Module, comment: Comment) -> range:
    functions = (each for each in ast.walk(module.tree) if isinstance(each, Function))
    extents = (range(first_line(each), last_line(each) + 1) for each in functions)
    return min((each for each in extents if comment.line in each), key=len, default=range(0))
