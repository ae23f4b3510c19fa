"""The stored files are still shown as in renderings/. GPUVET_REWRITE_RENDERINGS=1 rewrites that folder."""

import difflib
import json
import os
import unittest
from typing import Any

from inclusion import differences
from support import gpuvet, held, output_of

REWRITE = os.environ.get("GPUVET_REWRITE_RENDERINGS") == "1"


def json_values(name: str, text: str) -> list[Any]:
    return [json.loads(part) for part in (text.splitlines() if name.endswith(".jsonl") else [text])]


def is_shown_alike(name: str, then: str, now: str) -> bool:
    """JSON may gain fields, and may be spaced and have its numbers written in another way."""
    if name.endswith((".json", ".jsonl")):
        return not any(differences(json_values(name, then), json_values(name, now)))
    return then == now


def describe_change(name: str, then: str, now: str) -> str:
    lines = difflib.unified_diff(then.splitlines(keepends=True), now.splitlines(keepends=True), name, "now")
    return f"\n{''.join(lines)}\nIf this change is intended, run again with GPUVET_REWRITE_RENDERINGS=1."


class Renderings(unittest.TestCase):
    def test_each_command_prints_its_rendering(self) -> None:
        for release, renderings in held("renderings.json"):
            for name, (command, status) in renderings.items():
                with self.subTest(release=release.name, command=command):
                    file = release / "renderings" / name
                    now = output_of(gpuvet(*command.split(), folder=release / "stored"), status)
                    if REWRITE:
                        file.parent.mkdir(exist_ok=True)
                        file.write_text(now, encoding="utf-8")
                    then = file.read_text(encoding="utf-8")
                    if not is_shown_alike(name, then, now):
                        self.fail(describe_change(name, then, now))


if __name__ == "__main__":
    unittest.main()
