"""The installed man page, and completion by typing at real shells, both held against --help."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from support import LINKS, install, run, scratch

prefix: Path
helps: dict[str, str] = {}

# The stand-in for gpuvet shows what was completed.
SHOW = r"""gpuvet() { printf '\074\074%s\076\076\n' "$*"; }"""
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "source {}/share/bash-completion/completions/gpuvet"),
    "zsh": (["zsh", "-f"], "fpath=({}/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D"),
}
COMPLETIONS = {
    "doc\t": "doctor",
    "fleet me\t": "fleet merge",
    "--level tho\t": "--level thorough",
    "--level=sta\t": "--level=standard",
    "run -q --format prom\t": "run -q --format prometheus",
    "devices --format j\t": "devices --format json",
    "fleet merge --format h\t": "fleet merge --format html",
    "fleet merge --format cs\t": "fleet merge --format csv",
    "compat ocl\t": "compat ocl_memtest",
    "--device 0000:c4:00.0,cp\t": "--device 0000:c4:00.0,cpu",
    "--set=memory.fade.wai\t90m": "--set=memory.fade.wait=90m",
    "--only memory.marc\t": "--only memory.march",
    "--skip=memory.march,memory.fad\t": "--skip=memory.march,memory.fade",
    "--set memory.fade.wai\t90m": "--set memory.fade.wait=90m",
    "--device 0,cp\t": "--device 0,cpu",
    "--inject bi\t --exit-style na\t": "--inject bit-flip --exit-style nagios",
    "burn 5m --loa\tfp6\t": "burn 5m --load fp64",
    "checks memory.marc\t": "checks memory.march",
    "report sav\t": "report saved.json",
    "--report=sav\t": "--report=saved.json",
    "fleet run --output s\t": "fleet run --output shelf",
    "fleet run --nodes a -- --lev\tqu\t": "fleet run --nodes a -- --level quick",
    "fleet run -- bur\t": "fleet run -- burn",
    # Nothing is offered where it would be refused.
    "burn --leve\t": "burn --leve",
    "--memory sav\t": "--memory sav",
    "--seed 1 doc\t": "--seed 1 doc",
    "devices --format ht\t": "devices --format ht",
}


def read_helps(command: str) -> None:
    helps[command] = run(prefix / "bin/gpuvet", *command.split(), "--help")
    for name in re.findall(r"^  (\w\S*)", helps[command].partition("Subcommands:")[2], re.MULTILINE):
        read_helps(f"{command} {name}".strip())


def setUpModule() -> None:
    global prefix
    prefix = install()
    read_helps("")
    assert "fleet merge" in helps


def options_of(command: str) -> list[str]:
    return re.findall(r"^  (?:-\w,)?(--[\w-]+)", helps[command], re.MULTILINE)


def check_names() -> list[str]:
    listing = json.loads(run(prefix / "bin/gpuvet", "checks", "--format", "json"))
    return [check["name"] for check in listing]


def plain(line: str) -> str:
    """Without the differences between the shells, in what they put after a word."""
    return " ".join(re.sub(r"(--[\w-]+)=", r"\1 ", line).split()).rstrip("/,")


class Shell:
    def __init__(self, name: str) -> None:
        folder = scratch()
        (folder / "saved.json").touch()
        (folder / "shelf").mkdir()
        command, setup = SHELLS[name]
        environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(folder), "TERM": "dumb", "PS1": "ready$ "}
        self.id, self.terminal = pty.fork()
        if self.id == 0:
            os.chdir(folder)
            os.execvpe(command[0], command, environment)
        self.type(f"{SHOW}; {setup.format(prefix)}; gpuvet")

    def type(self, keys: str) -> str:
        os.write(self.terminal, f"{keys}\n".encode())
        screen = ""
        while not (shown := re.search(r"<<(.*)>>(?s:.*)ready\$ ", screen)):
            if not select.select([self.terminal], [], [], 60)[0]:
                raise AssertionError(f"no answer to {keys!r}: {screen}")
            screen += os.read(self.terminal, 65536).decode(errors="replace")
        return shown[1]

    def close(self) -> None:
        os.kill(self.id, signal.SIGKILL)
        os.waitpid(self.id, 0)
        os.close(self.terminal)


class Completion(unittest.TestCase):
    def expect_completion(self, name: str) -> None:
        shell = Shell(name)
        self.addCleanup(shell.close)
        cases = dict(COMPLETIONS)
        for command in helps:
            if command:
                cases[f"{command[:-1]}\t"] = command
            for option in options_of(command):
                # One that begins another, as --report might --reports, is not completed alone.
                if sum(other.startswith(option[:-1]) for other in options_of(command)) == 1:
                    cases[f"{command} {option[:-1]}\t"] = f"{command} {option}"
        for keys, expected in cases.items():
            with self.subTest(keys):
                self.assertEqual(plain(shell.type(f"gpuvet {keys}")), plain(expected))

    def test_bash_completes_commands_options_and_values(self) -> None:
        self.expect_completion("bash")

    @unittest.skipUnless(shutil.which("zsh"), "no zsh")
    def test_zsh_completes_commands_options_and_values(self) -> None:
        self.expect_completion("zsh")


@unittest.skipUnless(shutil.which("mandoc"), "no mandoc")
class ManPage(unittest.TestCase):
    def test_it_is_well_formed(self) -> None:
        page = prefix / "share/man/man1/gpuvet.1"
        result = subprocess.run(["mandoc", "-T", "lint", page], capture_output=True, text=True)
        self.assertEqual(result.stdout + result.stderr, "")

    def test_it_has_every_option_check_and_link(self) -> None:
        page = run("mandoc", "-T", "ascii", "-O", "width=500", prefix / "share/man/man1/gpuvet.1")
        page = re.sub(".\b", "", page)
        sections = {text.partition("\n")[0].strip(): text for text in re.split(r"\n(?= {0,3}\S)", page)}
        for command, text in helps.items():
            if command and "Subcommands:" in text:
                continue
            for option in options_of(command):
                self.assertIn(option, sections[f"gpuvet {command}" if command else "OPTIONS"], command)
        for name in check_names():
            self.assertIn(name, sections["CHECKS"])
        for name in LINKS:
            self.assertIn(name, sections["FILES"])
        self.assertNotIn("--on-node", page)


if __name__ == "__main__":
    unittest.main()
