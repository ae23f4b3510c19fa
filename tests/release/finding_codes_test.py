"""Every released finding code is still given for its cause, or at least is still in the manual."""

import copy
import json
import re
import unittest
from pathlib import Path
from typing import Any

from inclusion import require_names
from support import HERE, PROGRAM, RELEASES, SOURCE, gpuvet, held, on_stand_ins, read_json, run, scratch

SOUND_REPORT = HERE / "36a1f95/stored/reports/passing.json"
OTHER_REPORT = HERE / "36a1f95/stored/reports/burn.json"
ONE_CARD = HERE / "fa07c0e/stored/card"

FILL = "--only api.fill --case pattern.1"  # it needs no kernel
MARCH = "--only memory.march --hang-timeout 4m"
LINKS = "--only peer.pairs"

# Each is a command line, and the arguments of on_stand_ins.
CAUSES: list[tuple[str, dict[str, Any]]] = [
    ("status", {"nvml": "failed=1 sram=1 recovery=1 xid=79 life_uncorrected=2 pending=1 celsius=104 limit=100000"}),
    ("status --expect-devices 2", {"nvml": "xid=92 retired=10"}),
    (FILL, {"nvml": "uncorrected=0:1 corrected=0:1 replays=0:100000 link_fatal=0:1"}),
    (f"{FILL} --max-temp 85 --duration 4m", {"nvml": "celsius=90"}),
    (f"{FILL} --max-temp 85 --min-flops 1T --baseline {SOUND_REPORT}", {"nvml": "celsius=- uncorrected=0:-"}),
    (FILL, {"faults": "gpu:name=Mock GPU 8GB"}),
    (FILL, {"faults": "crash:call=clGetDeviceIDs"}),
    (FILL, {"faults": "fail:call=clCreateContext"}),
    (FILL, {"faults": "fail:call=clEnqueueFillBuffer"}),
    (FILL, {"faults": "crash:call=clEnqueueFillBuffer"}),
    (f"{FILL} --deadline 1 --hang-timeout 4m", {"faults": "block:call=clEnqueueFillBuffer"}),
    (f"{FILL} --inject hang --hang-timeout 3", {}),
    (f"{MARCH} --memory 4M", {"faults": "nobuild:text=refused"}),
    (f"{MARCH} --memory 4M", {"faults": "idle"}),
    (f"{MARCH} --memory 4M --min-bandwidth 1000TB/s", {}),
    (f"{MARCH} --memory 1G", {"nvml": "free=12000000"}),
    (MARCH, {"nvml": "free=12000000"}),
    (LINKS, {}),
    (LINKS, {"cards": 4, "cuda": "flip=*>2"}),
    (LINKS, {"cards": 3, "cuda": "drop=*>*"}),
    (LINKS, {"cards": 4, "cuda": "slow=2>3"}),
    (LINKS, {"cards": 2, "nvml": "port=1:0 port_replays=5:900000"}),
]

# Their causes need a timed run, a watch, Windows, a machine's files or knowledge of the kernels.
NOT_PROVOKED = set(
    """
    api-deviation card-without-driver device-lost driver-reset fan-stopped hardware-slowdown image-speedup-missed
    injection-missed low-clocks matrix-path-unusable memory-clock-too-high narrow-link not-in-device-memory not-watched
    planted-fault-missed report-not-written slow slow-link tests-stopped thermal-slowdown worker-left
    """.split()
)


def codes_in(value: Any) -> set[str]:
    """The codes of all the findings in a report, an overview or a history."""
    if isinstance(value, list):
        return {code for entry in value for code in codes_in(entry)}
    if isinstance(value, dict):
        return {value["code"]} if "code" in value else codes_in(list(value.values()))
    return set()


def codes_of(*arguments: str | Path) -> set[str]:
    return codes_in(json.loads(gpuvet(*arguments, "--format", "json").stdout))


def provoke_run_codes() -> set[str]:
    codes = set()
    for arguments, machine in CAUSES:
        outcome = run(PROGRAM, *arguments.split(), "--format", "json", environment=on_stand_ins(**machine))
        codes |= codes_in(json.loads(outcome.stdout))
    # A log that was cut short is diagnosed when it is read.
    for release in RELEASES:
        for log in (release / "stored/logs").iterdir():
            codes |= codes_of("report", log)
    return codes


def healthy_fleet() -> list[Any]:
    """The reports of five like cards, from runs that are long enough for their figures to be compared."""
    reports = [read_json(SOUND_REPORT) for _ in range(5)]
    for number, report in enumerate(reports):
        report["host"]["name"] = f"host{number}"
        report["started"] = f"2025-01-0{number + 1}T00:00:00Z"
        report["seconds"] = 600
        report["devices"][0]["uuid"] = f"00000000-0000-0000-0000-00000000000{number}"
        for check in report["devices"][0]["checks"]:
            check["seconds"] = 10
    return reports


def spoil(device: Any) -> None:
    """Makes a card slow and hot."""
    device["health"]["celsius"]["highest"] += 30
    for check in device["checks"]:
        if "bytes_per_second" in check["metrics"]:
            check["metrics"]["bytes_per_second"] /= 2


def saved(reports: list[Any]) -> Path:
    folder = scratch()
    for number, report in enumerate(reports):
        (folder / f"{number}.json").write_text(json.dumps(report))
    return folder


def with_second_card(report: Any) -> Any:
    second = report["devices"][0] | {"index": 1, "uuid": "00000000-0000-0000-0000-000000000011", "pci": "0000:f2:00.0"}
    return report | {"devices": [report["devices"][0], second]}


def provoke_fleet_codes() -> set[str]:
    baseline = healthy_fleet()
    baseline[1] = with_second_card(baseline[1])

    reports = healthy_fleet()
    odd = reports[0]["devices"][0]
    spoil(odd)
    odd["driver"] = odd["health"]["vbios"] = "another"
    repeated = copy.deepcopy(reports[2]) | {"started": "2025-02-01T00:00:00Z"}
    rehearsal = copy.deepcopy(reports[3]) | {"host": reports[3]["host"] | {"name": "rehearsal"}}
    rehearsal["plan"]["injection"] = "bit-flip"
    fleet = saved([*reports, repeated, rehearsal, "not a report"])
    codes = codes_of("fleet", "merge", fleet, "--baseline", saved(baseline), "--expect-hosts", "absent")
    codes |= codes_of("fleet", "merge", fleet, "--baseline", OTHER_REPORT)

    strays = healthy_fleet()
    strays[0]["devices"][0]["compute_units"] += 1
    strays[1]["devices"][0]["ecc"] ^= True
    strays[2]["devices"][0]["health"] |= {"link_width": 4, "max_link_width": 4}
    earlier = with_second_card(strays[3]) | {"started": "2024-01-01T00:00:00Z"}
    return codes | codes_of("fleet", "merge", saved([*strays, earlier]), ONE_CARD / "2025-04.json")


def provoke_history_codes() -> set[str]:
    first = healthy_fleet()[0]
    worse = copy.deepcopy(first) | {"started": "2025-02-01T00:00:00Z"}
    spoil(worse["devices"][0])
    codes = codes_of("history", saved([first, worse, "not a report"])) | codes_of("history", ONE_CARD)
    codes |= codes_of("history", ONE_CARD / "2025-02.json")

    # Another card fails in the slot in which this one failed, and this one then passes elsewhere.
    successor = read_json(ONE_CARD / "2025-02.json") | {"started": "2025-02-20T00:00:00Z"}
    successor["devices"][0]["uuid"] = "00000000-0000-0000-0000-000000000012"
    successor["devices"][0]["health"]["serial"] = "another"
    return codes | codes_of("history", ONE_CARD, saved([successor]))


def released(kind: str) -> set[str]:
    return {code for _, codes in held("finding-codes.json") for code in codes.get(kind, [])}


class FindingCodes(unittest.TestCase):
    def test_each_code_of_a_run_is_given_for_its_cause(self) -> None:
        require_names(released("run") - NOT_PROVOKED, provoke_run_codes())

    def test_each_code_of_a_fleet_is_given_for_its_cause(self) -> None:
        require_names(released("fleet"), provoke_fleet_codes())

    def test_each_code_of_a_history_is_given_for_its_cause(self) -> None:
        require_names(released("history"), provoke_history_codes())

    def test_the_manual_lists_each_code_that_is_not_provoked(self) -> None:
        manual = "".join(page.read_text(encoding="utf-8") for page in (SOURCE / "docs").rglob("*.md"))
        require_names(released("run") & NOT_PROVOKED, re.findall(r"`([a-z-]+)`", manual))


if __name__ == "__main__":
    unittest.main()
