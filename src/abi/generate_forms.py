#!/usr/bin/env python3
"""Write forms.c: what each parameter of each call is to a translation, by its type and its name.

usage: PYTHONPATH=src/api generate_forms.py OUTPUT_FOLDER API_SOURCE...
"""
from __future__ import annotations

import re
import sys
from pathlib import Path

from generate import WIDTHS, Entry, Parameter, read_bodies, read_calls, write_files

KINDS = {f"MPI_{name}": f"MV_KIND_{name.upper()}" for name in
         ("Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session")}
KINDS["MPI_Win"] = "MV_KIND_WINDOW"

# The set of constants that a number may be one of, by "call.parameter". The first that fits decides.
SETS = {
    r"Abort\.": "",
    r"\.(source|dest|root|target_rank|rank_source|rank_dest|ranks[12])$|^Win_.*\.rank$": "MV_RANKS",
    r"^(?!Comm_create_group|Intercomm_create).*\.(send|recv)?tag$": "MV_TAGS",
    r"\.error(code|class)?$": "MV_ERROR_CLASSES",
    r"keyval$": "MV_KEYVALS",
    r"\.(required|provided)$": "MV_THREAD_LEVELS",
    r"_compare\.result": "MV_COMPARISONS",
    r"\.split_type": "MV_SPLIT_TYPES",
    r"Topo_test\.status": "MV_TOPOLOGIES",
    r"\.order$": "MV_ORDERS",
    r"\.distribs": "MV_DISTRIBUTIONS",
    r"\.dargs": "MV_DISTRIBUTION_ARGUMENTS",
    r"\.typeclass": "MV_TYPE_CLASSES",
    r"\.combiner": "MV_COMBINERS",
    r"\.lock_type": "MV_LOCK_TYPES",
    r"\.assert": "MV_ASSERTIONS",
    r"\.amode": "MV_ACCESS_MODES",
    r"\.whence": "MV_SEEKS",
    r"File_set_view\.disp": "MV_DISPLACEMENTS",
    r"\.verbosity": "MV_VERBOSITIES",
    r"\.bind$": "MV_BINDINGS",
    r"\.scope": "MV_SCOPES",
    r"\.var_class": "MV_VARIABLE_CLASSES",
    r"\.cb_safety": "MV_SAFETIES",
    r"\.ordering": "MV_SOURCE_ORDERS",
    r"(any|some)\.(index|indices)": "MV_INDICES",
}
# The length of an array that is copied, likewise: a parameter or a constant of forms.h.
LENGTHS = {
    r"eighbor_alltoallw.*\.sendtypes": "MV_LENGTH_DESTINATIONS",
    r"eighbor_alltoallw.*\.recvtypes": "MV_LENGTH_SOURCES",
    r"\.sendtypes": "MV_LENGTH_SENT_TO_PEERS",
    r"\.recvtypes": "MV_LENGTH_PEERS",
    r"spawn_multiple\.info": "MV_LENGTH_AT_ROOT",
    r"get_contents.*\.datatypes": "max_datatypes",
    r"some\.(requests|statuses|indices)": "incount",
    r"\.(requests|statuses|types|comms|displacements)$": "count",
    r"\.ranks[12]": "n",
    r"\.(distribs|dargs)": "ndims",
}
UPDATED = (r"(free|close|disconnect|finalize|commit|Cancel|Start|Startall|free_keyval)\.|(Wait|Test).*\.request|"
           r"[mM]recv(_c)?\.message|Status_set.*\.status")
NARROW = r"Address\.address|Type_(extent|lb|ub|hvector|hindexed|struct)\."
ABSENT = r"(Init|Init_thread|Info_create_env)\.arg[cv]"
# No library with another interface has these, which take callbacks of MPICH's own.
UNTRANSLATED = r"MPIX_(Grequest_|.*_x$)"


def first_fit(table: dict[str, str], place: str) -> str:
    return next((value for pattern, value in table.items() if re.search(pattern, place)), "")


def sort_of(entry: Entry, parameter: Parameter, place: str) -> tuple[str, str]:
    """With its detail."""
    name, kind = parameter.name, parameter.type
    if re.match(ABSENT, place):
        return ("ABSENT", "MV_NO_SET")
    if kind in KINDS and not place.startswith("T_event_get_info.datatypes"):  # mpiverse has no events
        return ("HANDLE", KINDS[kind])
    if kind in ("MPI_Status", "MPI_F08_status") or name == "f_status":
        return ("STATUS", "0")
    if kind == "MPI_Fint":
        return ("INTEGER", KINDS[entry.call.result])
    if kind == "char":
        return ("TEXT" if parameter.text.count("*") + parameter.text.count("[") == 1 else "POINTER", "0")
    if kind == "void":
        return ("BUFFER" if re.search("buf$|buffer$|(origin|result|compare)_addr", name) and "T_" not in place else
                "ADDRESS" if name in ("location", "base") else "POINTER", "0")
    if kind == "MPI_Aint" and re.match(NARROW, place):
        return ("NARROW", "MV_NO_SET")
    if kind.endswith(("_function", "_function_c", "_function_x")) or re.match("MPI_T_(?!cb_|source_)", kind):
        return ("VARIABLE" if kind == "MPI_T_pvar_handle" and not parameter.indirect else "POINTER", "0")
    if name.endswith("weights"):
        return ("WEIGHTS", "0")
    constants = first_fit(SETS, place)
    return ("NUMBER", constants or "MV_NO_SET") if constants or not parameter.indirect else ("POINTER", "0")


def described(entry: Entry, parameter: Parameter) -> str:
    place = f"{entry.name.partition('_')[2]}.{parameter.name}"
    sort, detail = sort_of(entry, parameter, place)
    flow, length = "0", "MV_LENGTH_ONE"
    if parameter.indirect and sort in ("NUMBER", "HANDLE", "STATUS", "NARROW", "TEXT", "ABSENT"):
        is_array = sort not in ("TEXT", "ABSENT") and ("[" in parameter.text or parameter.name == "statuses")
        is_read = parameter.text.startswith("const") or (is_array and re.match(NARROW, place))
        is_updated = re.search(UPDATED, place) and sort != "TEXT"
        flow = "MV_READ" if is_read else "MV_READ | MV_WRITTEN" if is_updated else "MV_WRITTEN"
        length = first_fit(LENGTHS, place) if is_array else length
        if not length:
            sys.exit(f"LENGTHS in {__file__} does not say how long {place} is")
        length = length if length.startswith("MV_") else str(position_of(entry, length))
    is_wide = parameter.declared(entry.large).split()[0] in ("MPI_Aint", "MPI_Count", "MPI_Offset")
    return f"{{MV_SORT_{sort}, {detail}, {flow}, {length}, {int(is_wide)}, {int(bool(parameter.shown_as()))}}}"


def position_of(entry: Entry, name: str) -> int:
    return next((i for i, parameter in enumerate(entry.parameters) if parameter.name == name), -1)


def result_of(entry: Entry) -> str:
    result = entry.call.result
    if result == "MPI_Fint":
        return f"MV_SORT_INTEGER, {KINDS[entry.parameters[0].type]}"
    if result in KINDS:
        return f"MV_SORT_HANDLE, {KINDS[result]}"
    is_error = result == "int" and not re.match(r"MPIX_Query_.*_support", entry.name)
    return f"MV_SORT_NUMBER, {'MV_ERROR_CLASSES' if is_error else 'MV_NO_SET'}"


def invoker(entry: Entry) -> str:
    def argument(i: int, parameter: Parameter) -> str:
        is_view = parameter.type in WIDTHS and parameter.indirect
        cast = "(void *)" if parameter.indirect or re.match("MPI_(File$|T_(?!cb_|source_))", parameter.type) else ""
        return parameter.passed(entry.large).replace(parameter.name + ",", f"{cast}a[{i}],") if is_view else f"{cast}a[{i}]"

    own = len(entry.call.parameters)
    passed = ["call", *(argument(i, parameter) for i, parameter in enumerate(entry.call.parameters))]
    if entry.launch:
        launch = entry.launch.replace("request", f"(void *)a[{len(entry.parameters) - 1}]").replace("info", f"a[{own}]")
        passed.append(f"(mv_launch){{{launch}}}")
    value = f"{entry.call.body}({', '.join(passed)})"
    if entry.call.result == "double":
        value = f"(union {{ double time; long bits; }}){{{value}}}.bits"
    return f"static long invoke_{entry.name}(mv_call *call, const long *a) {{\n    return {value};\n}}\n"


def main(folder: str, *sources: str) -> None:
    calls = read_calls(Path(__file__).parent.parent / "api/calls.txt")
    bodies = read_bodies(sources)
    invokers, rows = [], []
    for entry in (entry for call in calls for entry in call.entries() if not re.match(UNTRANSLATED, entry.name)):
        is_invoked = entry.call.body in bodies and result_of(entry).startswith("MV_SORT_NUMBER")
        invokers += [invoker(entry)] if is_invoked else []
        parameters = "".join(f"\n        {described(entry, parameter)}," for parameter in entry.parameters) or "{0}"
        rows.append(f"    [{entry.constant}] = {{{'invoke_' + entry.name if is_invoked else 'NULL'}, "
                    f"{len(entry.parameters)}, {position_of(entry, 'comm')}, {position_of(entry, 'root')}, "
                    f"{{{result_of(entry)}, 0, 0, 0, 0}}, {{{parameters}}}}},\n")
    write_files(folder, {"forms.c": '#include "abi/forms.h"\n#include "abi/dialect.h"\n#include "api/api.h"\n\n'
                + "".join(invokers) + f"const mv_form_of_call mv_forms[] = {{\n{''.join(rows)}}};\n"})


if __name__ == "__main__":
    main(*sys.argv[1:])
