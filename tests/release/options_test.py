"""Every released option is still accepted, and still means the same.

There is no device, so a run ends at once. Its report shows the plan that the options made.
"""

import json
import shutil
import unittest

from inclusion import require_fields
from support import gpuvet, held, output_of, scratch


class Options(unittest.TestCase):
    def test_the_options_of_a_run_make_the_same_plan(self) -> None:
        for release, options in held("options.json"):
            for entry in options["plans"]:
                for command in entry["commands"]:
                    arguments = f"{command} {entry['options']} --format json".split()
                    with self.subTest(release=release.name, arguments=arguments):
                        require_fields(entry["plan"], json.loads(output_of(gpuvet(*arguments), 3))["plan"])

    def test_each_command_line_gives_the_same_exit_status(self) -> None:
        for release, options in held("options.json"):
            # A copy, since some of the options write files.
            folder = shutil.copytree(release / "stored", scratch() / "stored")
            for command, status in options["statuses"].items():
                with self.subTest(release=release.name, command=command):
                    output_of(gpuvet(*command.split(), folder=folder), status)

    def test_the_older_tools_accept_their_options(self) -> None:
        # They read from left to right, so they reach --help only if they accept all that comes before it.
        for release, options in held("options.json"):
            for tool, entry in options.get("older_tools", {}).items():
                with self.subTest(release=release.name, tool=tool):
                    help_text = output_of(gpuvet("compat", tool, "--help"), entry["help_status"])
                    self.assertNotIn(help_text, gpuvet("compat", tool, "--no-such-option", "--help").stdout)
                    for line in entry["options"]:
                        outcome = gpuvet("compat", tool, *line.split(), "--help", folder=scratch())
                        self.assertIn(help_text, output_of(outcome, entry["help_status"]), outcome.stderr)


if __name__ == "__main__":
    unittest.main()
