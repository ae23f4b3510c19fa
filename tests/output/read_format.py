"""Reads a file as its consumers would, fails on a broken rule, and prints what it holds, one fact a line."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

from jsonschema import Draft202012Validator, RefResolver


def leaves(path: str, node: object) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from leaves(f"{path}.{key}", value)
    elif isinstance(node, list):
        for value in node:
            yield from leaves(path, value)
    else:
        yield f"{path}={node}"


def read_ocp(text: str, schema_folder: str) -> Iterator[str]:
    schemas = [json.loads(path.read_text()) for path in Path(schema_folder).glob("*.json")]
    store = {schema["$id"]: schema for schema in schemas}
    root = next(schema for schema in schemas if schema["$id"].endswith("/output"))

    def refuse(uri: str) -> None:
        raise LookupError(f"{uri} is not in {schema_folder}")

    resolver = RefResolver.from_schema(root, store=store, handlers={"http": refuse, "https": refuse})
    validator = Draft202012Validator(root, resolver=resolver)
    lines = [json.loads(line) for line in text.splitlines()]
    assert "schemaVersion" in lines[0]
    dut = lines[1]["testRunArtifact"]["testRunStart"]["dutInfo"]
    hardware = [part["hardwareInfoId"] for part in dut["hardwareInfos"]]
    assert "testRunEnd" in lines[-1]["testRunArtifact"]
    is_open: dict[str, bool] = {}
    for number, line in enumerate(lines):
        validator.validate(line)
        assert line["sequenceNumber"] == number
        datetime.strptime(line["timestamp"], "%Y-%m-%dT%H:%M:%S.%fZ")
        if step := line.get("testStepArtifact"):
            name = step.pop("testStepId")
            assert name not in is_open if "testStepStart" in step else is_open[name]
            is_open[name] = "testStepEnd" not in step
            assert all(body["hardwareInfoId"] in hardware for body in step.values() if "hardwareInfoId" in body)
        yield from leaves("", step or line.get("testRunArtifact"))
    assert not any(is_open.values())


def read_junit(text: str) -> Iterator[str]:
    root = ElementTree.fromstring(text.encode())
    for suite in [root, *root]:
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            assert int(suite.attrib[attribute]) == len(list(suite.iter(tag)))
    for element in root.iter():
        yield from leaves(element.tag, {**element.attrib, "text": element.text})
    for case in root.iter("testcase"):
        marks = [child.tag for child in case if child.tag != "system-out"]
        yield f"{case.attrib['classname']}/{case.attrib['name']}={' '.join(marks) or 'passed'}"


def read_piglit(text: str) -> Iterator[str]:
    lines = [json.loads(line[7:]) for line in text.splitlines() if not line.startswith("# ")]
    assert all(line.startswith(("# ", "PIGLIT: ")) for line in text.splitlines())
    assert [line for line in lines if "result" in line] == lines[-1:]
    yield from leaves("", lines)


if __name__ == "__main__":
    kind, file, *more = sys.argv[1:]
    content = Path(file).read_bytes().decode()
    facts = read_ocp(content, more[0]) if kind == "ocp" else {"junit": read_junit, "piglit": read_piglit}[kind](content)
    sys.stdout.buffer.write("".join(f"{fact}\n" for fact in facts).encode())
