#!/usr/bin/env python3
"""Write the stand-ins, from the table of calls and the facts of each interface.

usage: PYTHONPATH=src/api generate_stand_ins.py OUTPUT_FOLDER

  stand_in_NAME.c   the symbols of a real library, each a jump into mpiverse's
"""
from __future__ import annotations

import sys
from pathlib import Path

from generate import Entry, read_calls, write_files

HERE = Path(__file__).parent


def read_sections(name: str) -> dict[str, list[str]]:
    """The words under each [heading]."""
    sections: dict[str, list[str]] = {}
    words: list[str] = []
    for line in (HERE / name).read_text().splitlines():
        if line.startswith("["):
            words = sections.setdefault(line.strip("[]"), [])
        elif not line.startswith("#"):
            words += line.split()
    return sections


def function(names: list[str], *instructions: str) -> list[str]:
    """All but the PMPI_ names are weak, as in the real libraries."""
    heads = [f".{'globl' if name.startswith('P') else 'weak'} {name}; .type {name}, @function; {name}:" for name in names]
    return [*heads, *instructions, *(f".size {name}, . - {name}" for name in names)]


def refusals(names: list[str]) -> list[str]:
    lines = []
    for name in names:
        twins = [name, "P" + name] if name.startswith(("MPI_", "MPIX_")) else [name]
        lines += function(twins, "lea 1f(%rip), %rdi", "jmp *mpiverse_refuse@GOTPCREL(%rip)")
        lines += [f'.pushsection .rodata; 1: .asciz \\"{name}\\"; .popsection']
    return lines


def stand_in(interface: str, routed: list[str], code: list[str], data: str, fields: str) -> str:
    """No function has a frame, so one entry for the unwinder serves all."""
    lines = [".weak mpiverse_adopt, mpiverse_refuse"]  # or the static linker would look for them
    lines += [".pushsection .text", ".cfi_startproc", *code, ".cfi_endproc", ".popsection"]
    names = "".join(f'    "{name}\\0"\n' for name in routed)
    return (
        '#include "abi/stand_in.h"\n\n'
        + "__asm__(\n" + "".join(f'    "{line}\\n"\n' for line in lines) + ");\n"
        + f"{data}static const char names[] =\n{names};\n"
        + f"static mv_stand_in self = {{{interface}, names, routes, {fields}}};\n"
        + "__attribute__((constructor)) static void announce(void) { mpiverse_adopt(&self); }\n"
    )


def native_stand_in(entries: list[Entry]) -> str:
    facts = read_sections("mpich.txt")
    code = refusals(facts["unmodelled"] + facts["filtered"])
    for i, entry in enumerate(entries):
        code += function([entry.name], f"jmp *routes + {8 * i}(%rip)")
        code += function(["P" + entry.name], f"jmp *shells + {8 * i}(%rip)")
    data = f"mv_code *routes[{len(entries)}], *shells[{len(entries)}];\n"
    return stand_in("MV_MPICH", [entry.name for entry in entries], code, data, ".shells = shells")


def main(folder: str) -> None:
    entries = [entry for call in read_calls(HERE.parent / "api/calls.txt") for entry in call.entries()]
    write_files(folder, {"stand_in_mpich.c": native_stand_in(entries)})


if __name__ == "__main__":
    main(*sys.argv[1:])
