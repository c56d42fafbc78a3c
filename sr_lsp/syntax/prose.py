"""Whether a docstring is words for a reader, or data for a program."""

import ast
import re

from sr_lsp.syntax.module import Definition, Module, docstring_of

_DATA = re.compile(
    r"""\A\S*(?:\\[dswDSW]|\[\S+-\S+\]|\(\?)                       # a pattern
    | \A[a-z_]\w*(?:[ \t]+(?::|=|->|<-)(?:\s|\Z)|:.*\n\s*\|) | ::=  # a grammar
    | (?i:\Ausage:|^usage:\s+\S+[ ](?:.*[ ])?[\[(<-][\w<-])         # a usage text
    | \A(?:SELECT|INSERT|UPDATE|DELETE|CREATE|WITH)\s | \A[{<] | \{[{%][ ]
    | ^---\n\s*[\w-]+:                                              # YAML""",
    re.VERBOSE | re.MULTILINE,
)
_WORD = re.compile(r"""[(:@"'`*]*[^\W\d_][\w'/.-]*(?:\(\))?[)"'`*.,:;!?]*|[^\[]*[^\0-\x7f]{2}.*""")


def holds_data(module: Module, owner: ast.Module | Definition) -> bool:
    """Whether its docstring is a pattern, a grammar, a usage text or the like."""
    literal, text = docstring_of(owner), (ast.get_docstring(owner) or "").strip()
    if not (literal and text):
        return False
    if _DATA.search(text):
        return True
    opening = re.split(r"\n\s*\n|>>>", text)[0]
    pieces = re.sub(r"(?m)^([-=~*#])\1{2,}$", "", opening).split()
    if len(pieces) == 1 and text.isalpha() and not module.source(literal).startswith('"""'):
        return True  # As a lexer's keyword is written.
    return 2 * sum(1 for each in pieces if _WORD.fullmatch(each)) < len(pieces)
