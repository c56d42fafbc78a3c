"""No message that can reach an editor names a flag or a variable of the terminal."""

import ast
import re
from pathlib import Path

import sr_lsp
from sr_lsp.base.editor_words import editor_words

FLAG = re.compile(r"(?<= )--[a-z]|SR_LSP_[A-Z]")
ONLY_IN_A_TERMINAL = {"checks/given.py", "model/shared.py"}


def test_every_cure_of_a_model_or_a_check_has_words_for_an_editor():
    root = Path(sr_lsp.__file__).parent
    messages = [
        node.value
        for package in ("checks", "loop", "model", "proposal", "sandbox", "tasks", "timing")
        for path in (root / package).rglob("*.py")
        if path.relative_to(root).as_posix() not in ONLY_IN_A_TERMINAL
        for parent in ast.walk(ast.parse(path.read_text("utf-8")))
        if not isinstance(parent, ast.Expr)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant) and FLAG.search(str(node.value))
    ]
    messages = [f"Give {each}" if re.match("an? ", each) else each for each in messages]
    assert len(messages) > 20
    assert [each for each in map(editor_words, messages) if FLAG.search(each)] == []


def test_a_flag_in_the_users_own_code_stays():
    said = "`'--python' in argv` on line 3 was never true."
    assert editor_words(said) == said
