"""Every released check is still there, with its levels, cases and parameters."""

import json
import unittest

from inclusion import require_names
from support import gpuvet, held, output_of, planned_checks


class Checks(unittest.TestCase):
    def test_each_check_is_listed_with_its_levels_cases_and_parameters(self) -> None:
        listed = {check["name"]: check for check in json.loads(output_of(gpuvet("checks", "--format", "json")))}
        for release, checks in held("checks.json"):
            for group in checks["groups"]:
                for name in group["names"]:
                    with self.subTest(release=release.name, check=name):
                        require_names([name], listed)
                        require_names(group["levels"], listed[name]["levels"])
                        require_names(group["cases"], listed[name]["cases"])
                        require_names(group["parameters"], (one["name"] for one in listed[name]["parameters"]))

    def test_each_parameter_accepts_its_values(self) -> None:
        for release, checks in held("checks.json"):
            for group in checks["groups"]:
                with self.subTest(release=release.name, checks=group["names"]):
                    settings = [
                        f"--set={name}.{parameter}={value}"
                        for name in group["names"]
                        for parameter, values in group["parameters"].items()
                        for value in values
                    ]
                    require_names(group["names"], planned_checks("--only", ",".join(group["names"]), *settings))

    def test_each_level_runs_its_checks(self) -> None:
        for release, checks in held("checks.json"):
            for level in ("quick", "standard", "thorough"):
                with self.subTest(release=release.name, level=level):
                    names = [name for group in checks["groups"] if level in group["levels"] for name in group["names"]]
                    require_names(names, planned_checks("--level", level))

    def test_bench_runs_its_checks(self) -> None:
        for release, checks in held("checks.json"):
            with self.subTest(release=release.name):
                require_names(checks.get("bench", []), planned_checks("bench"))


if __name__ == "__main__":
    unittest.main()
