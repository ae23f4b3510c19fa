"""Programs that were built against a release work with today's library without being built again."""

import os
import unittest

from compiler import compile_source
from inclusion import require_names
from support import LIBRARY, held, output_of, releases_with, run


def inspect_library(*command: str) -> str:
    return output_of(run(*command, LIBRARY, environment=os.environ | {"LC_ALL": "C"}))


class BinaryInterface(unittest.TestCase):
    def test_the_library_has_the_name_that_programs_ask_for(self) -> None:
        for release, library in held("library.json"):
            with self.subTest(release=release.name):
                self.assertIn(f"soname: [{library['soname']}]", inspect_library("readelf", "--dynamic"))

    def test_each_symbol_is_exported_with_its_version(self) -> None:
        listing = inspect_library("nm", "--dynamic", "--defined-only", "--with-symbol-versions")
        # With @@ or with @, a symbol serves the programs that were linked against that version.
        exported = [line.split()[-1].replace("@@", "@") for line in listing.splitlines()]
        for release, library in held("library.json"):
            with self.subTest(release=release.name):
                require_names(library["symbols"], exported)

    def test_types_keep_their_layouts_and_enumerators_their_values(self) -> None:
        for release in releases_with("clients/layouts.cpp"):
            with self.subTest(release=release.name):
                compile_source(release / "clients/layouts.cpp", "c++17", "-fsyntax-only")


if __name__ == "__main__":
    unittest.main()
