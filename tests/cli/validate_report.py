"""Checks a report against the schema, and that the schema describes every field in it."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator


def closed(node: object) -> object:
    """The published schema allows later fields; this copy of it does not."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    copy = {key: closed(value) for key, value in node.items()}
    if "properties" in copy:
        copy.setdefault("additionalProperties", False)
    return copy


def main() -> None:
    schema, report = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(closed(schema)).validate(report)
    Draft202012Validator(schema).validate({**report, "field_of_a_later_release": 1})


if __name__ == "__main__":
    main()
