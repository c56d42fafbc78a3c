"""The JSON Schema of a rubric file, made from the classes that it is read into."""

from typing import Any

from sr_lsp.config.rubric import Rubric


def rubric_schema() -> dict[str, Any]:
    from pydantic import ConfigDict, TypeAdapter

    config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        extra="forbid",
        use_attribute_docstrings=True,
    )
    # pydantic takes no settings for a dataclass itself, but hands them down to one in a list.
    classes = TypeAdapter(list[Rubric], config=config).json_schema()["$defs"]
    # A file is laid over another, which may have the rest, and the defaults too.
    for name in ("Rubric", "Aspect", "Profile", "Stop"):
        classes[name].pop("required", None)
        for key in classes[name]["properties"].values():
            key.pop("default", None)
    rubric = classes.pop("Rubric")
    del rubric["properties"]["name"]
    rubric["properties"] |= {
        "extends": {"type": "string", "description": "The rubric that this one is laid over."},
        "prompts": {"$ref": "#/$defs/Profile", "description": "Holds for every profile."},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **rubric,
        "title": "An sr-lsp rubric",
        "required": ["version"],
        "$defs": classes,
    }
