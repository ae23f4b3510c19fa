"""Every released option of the library is still accepted, and still makes the same plan."""

import ctypes
import json
import os
import unittest
from typing import Any

from inclusion import require_fields
from support import LIBRARY, held, on_pocl

Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


def plan_for(options: Any) -> Any:
    """Starts a run through the C interface, cancels it at the first chance, and reads its report."""
    library = ctypes.CDLL(str(LIBRARY))
    library.gpuvet_find_device.restype = ctypes.c_void_p
    device = ctypes.c_void_p(library.gpuvet_find_device(b"cpu", None))
    cancel = Callback(lambda progress, user: 1)
    report, error = ctypes.c_char_p(), ctypes.c_char_p()
    text = json.dumps(options).encode()
    library.gpuvet_run(None, device, text, cancel, None, ctypes.byref(report), ctypes.byref(error))
    if report.value is None:
        raise AssertionError(error.value)
    return json.loads(report.value)["plan"]


class LibraryOptions(unittest.TestCase):
    def test_the_options_make_the_same_plan(self) -> None:
        os.environ.update(on_pocl())
        for release, options in held("options.json"):
            for entry in options.get("library", []):
                with self.subTest(release=release.name, options=entry["options"]):
                    require_fields(entry["plan"], plan_for(entry["options"]))


if __name__ == "__main__":
    unittest.main()
