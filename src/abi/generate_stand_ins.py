#!/usr/bin/env python3
"""Write the stand-ins, from the table of calls and the facts of each interface.

usage: PYTHONPATH=src/api generate_stand_ins.py OUTPUT_FOLDER

Each stand_in_NAME.c has the symbols of a real library, as jumps into mpiverse's, and any dialect that they speak.
"""
from __future__ import annotations

import re
import sys
from pathlib import Path

from generate import Entry, read_calls, write_files
from generate_forms import UNTRANSLATED

HERE = Path(__file__).parent
Facts = dict[str, list[str]]

# The constants of each mv_set, without their MPI_ or MPIX_.
SETS = {
    "MV_RANKS": "ANY_SOURCE|PROC_NULL|ROOT",
    "MV_TAGS": "ANY_TAG",
    "MV_ERROR_CLASSES": "SUCCESS|(T_)?ERR_(?!LASTCODE).*",
    "MV_KEYVALS": "KEYVAL_INVALID|TAG_UB|HOST|IO|WTIME_IS_GLOBAL|UNIVERSE_SIZE|LASTUSEDCODE|APPNUM|"
                  "WIN_(BASE|SIZE|DISP_UNIT|CREATE_FLAVOR|MODEL)",
    "MV_THREAD_LEVELS": "THREAD_.*",
    "MV_COMPARISONS": "IDENT|CONGRUENT|SIMILAR|UNEQUAL",
    "MV_SPLIT_TYPES": "COMM_TYPE_.*",
    "MV_TOPOLOGIES": "CART|GRAPH|DIST_GRAPH",
    "MV_ORDERS": "ORDER_.*",
    "MV_DISTRIBUTIONS": "DISTRIBUTE_(BLOCK|CYCLIC|NONE)",
    "MV_DISTRIBUTION_ARGUMENTS": "DISTRIBUTE_DFLT_DARG",
    "MV_TYPE_CLASSES": "TYPECLASS_.*",
    "MV_COMBINERS": "COMBINER_.*",
    "MV_FLAVORS": "WIN_FLAVOR_.*",
    "MV_MODELS": "WIN_(SEPARATE|UNIFIED)",
    "MV_LOCK_TYPES": "LOCK_.*",
    "MV_ASSERTIONS": "MODE_NO.*",
    "MV_ACCESS_MODES": "MODE_(?!NO).*",
    "MV_SEEKS": "SEEK_.*",
    "MV_DISPLACEMENTS": "DISPLACEMENT_CURRENT",
    "MV_VERBOSITIES": "T_VERBOSITY_.*",
    "MV_BINDINGS": "T_BIND_.*",
    "MV_SCOPES": "T_SCOPE_.*",
    "MV_VARIABLE_CLASSES": "T_PVAR_CLASS_.*",
    "MV_SAFETIES": "T_CB_REQUIRE_.*",
    "MV_SOURCE_ORDERS": "T_SOURCE_.*",
}
# What MPI_SIZEOF gives for each type of Open MPI's.
SIZES = {"character": 1, "logical": 4, **{f"int{8 * n}": n for n in (1, 2, 4, 8)},
         **{f"real{8 * n}": n for n in (4, 8, 16)}, **{f"complex{8 * n}": 2 * n for n in (4, 8, 16)}}


def read_facts(name: str) -> Facts:
    """The words under each [heading]."""
    sections: Facts = {}
    words: list[str] = []
    for line in (HERE / name).read_text().splitlines():
        if line.startswith("["):
            words = sections.setdefault(line.strip("[]"), [])
        elif not line.startswith("#"):
            words += line.split()
    return sections


def pairs(words: list[str]) -> list[tuple[str, str]]:
    """Of words like NAME=VALUE."""
    return [(word.partition("=")[0], word.partition("=")[2]) for word in words]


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


def stand_in(routed: list[str], code: list[str], data: str, fields: str) -> str:
    """No function has a frame, so one entry for the unwinder serves all."""
    lines = [".weak mpiverse_refuse, mpiverse_translate, mpiverse_translate_query"]
    lines += [".pushsection .text", ".cfi_startproc", *code, ".cfi_endproc", ".popsection"]
    names = "".join(f'    "{name}\\0"\n' for name in routed)
    return (
        '#include "abi/stand_in.h"\n\n#include <limits.h>\n\n'
        + "__asm__(\n" + "".join(f'    "{line}\\n"\n' for line in lines) + ");\n"
        + f"{data}static const char names[] =\n{names};\n"
        + f"static mv_stand_in self = {{names, routes, {fields}}};\n"
        + "__attribute__((constructor)) static void announce(void) { mpiverse_adopt(&self); }\n"
    )


def native_stand_in(entries: list[Entry]) -> str:
    facts = read_facts("mpich.txt")
    code = refusals(facts["unmodelled"] + facts["filtered"])
    for i, entry in enumerate(entries):
        code += function([entry.name], f"jmp *routes + {8 * i}(%rip)")
        code += function(["P" + entry.name], f"jmp *shells + {8 * i}(%rip)")
    data = f"mv_code *routes[{len(entries)}], *shells[{len(entries)}];\n"
    return stand_in([entry.name for entry in entries], code, data, ".shells = shells")


def dialect(facts: Facts, language: str) -> str:
    symbols = []

    def address(value: str) -> str:
        if not value[0].isalpha():
            return f"(void *){value}"
        symbols.append(f'extern __attribute__((visibility("default"))) char {value}[];\n')
        return value

    lists = []
    for name, pattern in SETS.items():
        members = [f"{{{constant}, {value}}}, " for constant, value in pairs(facts["constants"])
                   if re.fullmatch(pattern, constant.partition("_")[2])]
        lists.append(f".constants[{name}] = (const mv_constant[]){{{''.join(members)}{{INT_MAX, 0}}}}")
    for heading in (heading for heading in facts if heading.startswith("handles ")):
        members = []
        for constant, value in pairs(facts[heading]):
            foreign, _, integer = value.partition(",")
            native = "0" if constant == "MPI_FILE_NULL" else constant
            members.append(f"{{{native}, {integer or foreign}, {address(foreign if language == 'c' else '0')}}}, ")
        lists.append(f".handles[MV_KIND_{heading.split()[1].upper()}] = "
                     f"(const mv_predefined_handle[]){{{''.join(members)}{{INT_MAX, 0, 0}}}}")
    lists += [f".marks[MV_MARK_{name[4:]}] = {address(value)}" for name, value in pairs(facts[f"marks {language}"])]
    lists += [f".{name} = {value.replace('~', ' ')}" for name, value in pairs(facts["fields"] + facts[f"fields {language}"])]
    return "".join(symbols) + "const mv_dialect mv_own_dialect = {\n" + "".join(f"    {each},\n" for each in lists) + "};\n"


def translating_stand_in(facts: Facts, language: str, entries: list[Entry], spellings: dict[str, list[list[str]]],
                         code: list[str]) -> str:
    """`spellings` has two lists of names for each entry that is exported: those that are routed, and the rest."""
    routed: list[str] = []
    targets = []
    for number, entry in ((i, entry) for i, entry in enumerate(entries) if entry.name in spellings):
        names, twins = spellings[entry.name]
        way_in = "mpiverse_translate_query" if "query" in entry.call.words else "mpiverse_translate"
        code += [f".Lentry{number}:"] + function(twins, f"mov ${number + 3}, %eax", "lea mv_own_dialect(%rip), %r11",
                                                 f"jmp *{way_in}@GOTPCREL(%rip)")
        for name in names:
            code += function([name], f"jmp *routes + {8 * len(routed)}(%rip)")
            routed.append(name)
            targets.append(f".quad .Lentry{number}")
    code += [".pushsection .data; .balign 8; routes:", *targets, ".popsection"]
    data = '_Static_assert(MV_FIRST_CALL == 3, "");\nextern mv_code *routes[] __attribute__((visibility("hidden")));\n'
    return stand_in(routed, code, data + dialect(facts, language), ".dialect = &mv_own_dialect")


def names_of(entry: Entry, facts: Facts) -> list[str]:
    """In Open MPI 4 the persistent collectives are an extension."""
    is_extension = "collective" in entry.call.words and entry.name.endswith("_init") and "aliases" in facts
    aliases = [alias for alias, name in pairs(facts.get("aliases", [])) if name == entry.name]
    return [entry.name, *aliases] + ["MPIX" + entry.name[3:]] * is_extension


def objects(facts: Facts) -> list[str]:
    """An executable may have a copy of each, which must not be the smaller."""
    handles = [value.partition(",")[0] for heading in facts if heading.startswith("handles ")
               for _, value in pairs(facts[heading])]
    sizes = {name: "8" for name in handles if name[0].isalpha() and "exceptions" not in name}
    sizes.update(pairs(facts.get("variables", [])))
    return [".pushsection .bss", *(f".balign 8; .globl {name}; .type {name}, @object; .size {name}, {size}; "
                                   f"{name}: .zero {size}" for name, size in sizes.items()), ".popsection"]


def c_stand_in(facts: Facts, entries: list[Entry]) -> str:
    spellings = {}
    for entry in (entry for entry in entries if not re.match(UNTRANSLATED, entry.name)):
        names = names_of(entry, facts)
        spellings[entry.name] = [[name for name in names if name.startswith("MPI")],
                                 ["P" + name if name.startswith("MPI") else name for name in names]]
    return translating_stand_in(facts, "c", entries, spellings, refusals(facts["unmodelled"]) + objects(facts))


def fortran_stand_in(facts: Facts, entries: list[Entry]) -> str:
    """Open MPI's library for mpi_f08 calls the names that end in _f."""
    spellings = {}
    for entry in entries:
        if not re.match(UNTRANSLATED + r"|.*_(c|c2f.*|f082c|f2c|toint|fromint)$|MPI_T_", entry.name):
            names = [name.lower() for name in names_of(entry, facts) if name.startswith("MPI")]
            names += [names[0] + "_cptr"] * any(parameter.name == "baseptr" for parameter in entry.parameters)
            twins = [form.format(name) for name in names for form in ("p{}_", "p{}__", "o{}_f")]
            spellings[entry.name] = [[name + end for name in names for end in ("_", "__")], twins]
    code = function(["mpi_f_sync_reg_", "pmpi_f_sync_reg_", "ompi_f_sync_reg_f"], "ret")
    for name, size in SIZES.items():
        shapes = ["scalar", *(f"r{rank}" for rank in range(1, 16))]
        code += function([f"{p}mpi_sizeof_{name}_{shape}_" for shape in shapes for p in ("", "p")],
                         f"movl ${size}, (%rsi)", "test %rdx, %rdx", "je 1f", "movl $0, (%rdx)", "1: ret")
    return translating_stand_in(facts, "fortran", entries, spellings, code)


def main(folder: str) -> None:
    entries = [entry for call in read_calls(HERE.parent / "api/calls.txt") for entry in call.entries()]
    open_mpi = read_facts("openmpi.txt")
    write_files(folder, {"stand_in_mpich.c": native_stand_in(entries),
                         "stand_in_openmpi.c": c_stand_in(open_mpi, entries),
                         "stand_in_openmpi_fortran.c": fortran_stand_in(open_mpi, entries),
                         "stand_in_standard.c": c_stand_in(read_facts("standard.txt"), entries)})


if __name__ == "__main__":
    main(*sys.argv[1:])
