"""A run's exit statuses. Those of the other commands are held with their options."""

import signal
import subprocess
import unittest

from support import PROGRAM, gpuvet, on_pocl, output_of, run, scratch, wait_until

# It needs no kernel, so nothing has to be compiled.
SHORT_RUN = ["--device", "cpu", "--only", "api.fill", "--quiet"]


class ExitStatuses(unittest.TestCase):
    def test_a_pass_gives_0(self) -> None:
        output_of(run(PROGRAM, *SHORT_RUN, environment=on_pocl()), 0)

    def test_a_failure_gives_1(self) -> None:
        output_of(gpuvet("--expect-devices", "1"), 1)

    def test_bad_usage_gives_2(self) -> None:
        output_of(gpuvet("--no-such-option"), 2)

    def test_an_inconclusive_run_gives_3(self) -> None:
        output_of(gpuvet(), 3)

    def test_a_signal_gives_128_more_than_its_number(self) -> None:
        log = scratch() / "run.log"
        log.touch(mode=0o600)
        command = [str(PROGRAM), *SHORT_RUN, "--duration", "5m", "--log", str(log)]
        with subprocess.Popen(command, env=on_pocl(), stdout=subprocess.DEVNULL) as process:
            # The first line is the plan, so a second that names the check shows that the check has begun.
            wait_until(lambda: sum(b"api.fill" in line for line in log.read_bytes().splitlines()) > 1, process)
            process.send_signal(signal.SIGTERM)
        self.assertEqual(process.returncode, 128 + signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
