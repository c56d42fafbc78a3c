"""The JSON Schema of a rubric file, made from the classes that it is read into."""

import ast
import dataclasses
import inspect
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin, get_type_hints

from sr_lsp.config.rubric import Example, Lesson, Profile, Rubric, Turn
from sr_lsp.config.tables import choices

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_NOT_INHERITED = (Example, Lesson, Turn)


def rubric_schema() -> dict[str, Any]:
    schema = _object(Rubric)
    del schema["properties"]["name"]
    profile = {"$ref": "#/$defs/profile"}
    schema["properties"]["profiles"]["additionalProperties"] = profile
    schema["properties"] |= {
        "extends": {"type": "string", "description": "The rubric that this one is laid over."},
        "prompts": profile | {"description": "Holds for every profile."},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An sr-lsp rubric",
        **schema,
        "required": ["version"],
        "$defs": {"profile": _object(Profile)},
    }


def _of(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return _object(hint)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is tuple:
        return {"type": "array", "items": _of(arguments[0])}
    if origin is dict:
        keys = {"propertyNames": {"enum": names}} if (names := choices(arguments[0])) else {}
        return {"type": "object", **keys, "additionalProperties": _of(arguments[1])}
    return _of(arguments[0]) if arguments else {"type": _TYPES[hint]}


def _object(kind: type) -> dict[str, Any]:
    notes, hints = _notes(kind), get_type_hints(kind)
    properties = {
        name.replace("_", "-"): _of(hint) | ({"description": notes[name]} if name in notes else {})
        for name, hint in hints.items()
    }
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    if kind in _NOT_INHERITED:
        fields = dataclasses.fields(kind)
        schema["required"] = [each.name for each in fields if each.default is each.default_factory]
    return schema


def _notes(kind: type) -> dict[str, str]:
    notes = {}
    for pair in pairwise(ast.iter_child_nodes(ast.parse(inspect.getsource(kind)).body[0])):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(str(note))):
                notes[name] = note
    return notes
