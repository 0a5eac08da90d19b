"""Fills in the man page and the bash completion from what the programs print for --help.

usage: from_help.py FOLDER_OF_THE_PROGRAMS OUTPUT_FOLDER
"""
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMAND_LINE = re.compile(r"^  ([a-z-]+)  ", re.M)
FLAG_LINE = re.compile(r"  (-[\w-]+(?:, -[\w-]+)*)(?: (\S+(?: [A-Z]+(?=  ))?))? +(\S.*)")
OPERAND_WORDS = re.compile(r"It is one of ([\w, -]+)\.")


@dataclass
class Flag:
    names: list[str]
    value: str
    meaning: str


@dataclass
class Command:
    name: str
    usages: list[str]
    body: list["Flag | str"]  # a str is a line of prose

    def flags(self) -> list[Flag]:
        return [item for item in self.body if isinstance(item, Flag)]


def output_of(*command: "Path | str") -> str:
    # Leaks are not this script's to report, in a build with AddressSanitizer.
    return subprocess.check_output(["env", "ASAN_OPTIONS=detect_leaks=0", *command], encoding="utf-8")


def read_command(name: str, text: str) -> Command:
    usages, _, rest = text.removeprefix("usage:").partition("\n\n")
    command = Command(name, [line.strip() for line in usages.splitlines()], [])
    for line in rest.splitlines():
        if found := FLAG_LINE.fullmatch(line):
            command.body.append(Flag(found[1].split(", "), found[2] or "", found[3]))
        elif not line.startswith("Flags take one dash"):  # the man page says so once
            command.body.append(line.strip())
    return command


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ('"', r"\(dq")):
        text = text.replace(plain, escaped)
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return r"\&" + text if text.startswith(".") else text


def roff_syntax(text: str) -> str:
    """Words in capitals stand for the user's own, and the others are to be typed as they are."""
    def styled(word: "re.Match[str]") -> str:
        return (r"\fI" if word[0].isupper() else r"\fB") + roff(word[0]) + r"\fR"
    return re.sub(r"[\w-]+", styled, text)


def man_section(command: Command) -> str:
    lines = [f".SS {roff_syntax(command.usages[0])}"]
    starts_paragraph = False
    for item in command.body:
        if isinstance(item, Flag):
            names = ", ".join(rf"\fB{roff(name)}\fR" for name in item.names)
            lines += [".TP", f"{names} {roff_syntax(item.value)}".rstrip(), roff(item.meaning)]
        elif item:
            lines += [".PP", roff(item)] if starts_paragraph else [roff(item)]
        starts_paragraph = len(lines) > 1 and (isinstance(item, Flag) or not item)
    return "\n".join(lines)


def completion_of(flag: Flag) -> str:
    """How many words the flag takes, and then FILE, FOLDER, COMMAND or the choices, if it is any of these."""
    choices = [word for word in flag.value.split("|") if word.islower()] if "|" in flag.value else []
    kind = [flag.value] if flag.value in ("FILE", "FOLDER", "COMMAND") else choices
    return " ".join([str(len(flag.value.split())), *kind])


def completion_tables(commands: list[Command], mpiexec: Command) -> str:
    flags, values, operands = {}, {}, {}
    for command in [*commands, mpiexec]:
        flags[command.name] = " ".join(name for flag in command.flags() for name in flag.names)
        for flag in command.flags():
            values.update({f"{command.name} {name.lstrip('-')}": completion_of(flag) for name in flag.names})
        if listed := OPERAND_WORDS.search(" ".join(item for item in command.body if isinstance(item, str))):
            operands[command.name] = listed[1].replace(",", "")
        else:
            operands[command.name] = next(iter(re.findall(r"\b(?:PROGRAM|SCHEDULE)\b", command.usages[0])), "")
    lines = [f"_mpiverse_commands={shlex.quote(' '.join(command.name for command in commands))}"]
    for name, table in (("flags", flags), ("values", values), ("operands", operands)):
        lines += [f"_mpiverse_{name}[{shlex.quote(key)}]={shlex.quote(value)}" for key, value in table.items()]
    return "\n".join(lines)


def fill_in(name: str, folder: Path, parts: dict[str, str]) -> None:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    for mark, part in parts.items():
        text = text.replace(mark, part)
    (folder / name).write_text(text, encoding="utf-8")


def main(programs: Path, folder: Path) -> None:
    launcher = programs / "mpiverse"
    commands = [read_command(name, output_of(launcher, name, "--help"))
                for name in COMMAND_LINE.findall(output_of(launcher, "--help"))]
    mpiexec = read_command("mpiverse-exec", output_of(programs / "mpiverse-exec", "--help"))
    fill_in("mpiverse.1", folder, {
        "@VERSION@": output_of(launcher, "--version").strip(),
        "@SYNOPSIS@": "\n.br\n".join(roff_syntax(usage) for each in [*commands, mpiexec] for usage in each.usages),
        "@COMMANDS@": "\n".join(man_section(command) for command in [*commands, mpiexec]),
    })
    fill_in("completion.bash", folder, {"# @TABLES@": completion_tables(commands, mpiexec)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
