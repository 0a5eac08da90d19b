/* mpiverse platform */
#include "cli/commands.h"
#include "cli/flags/cluster_options.h"
#include "support/diagnostics.h"

#include <errno.h>
#include <stdio.h>

int mv_command_platform(char **words) {
    mv_options options = mv_options_parse(MV_PLATFORM, "platform",
                                          "usage: mpiverse platform [FLAGS]\n\n"
                                          "Prints a cluster in SimGrid's XML, to edit and to give to -platform.",
                                          words);
    if (options.operands[0])
        mv_refuse("`mpiverse platform` takes only flags, not '%s'", options.operands[0]);
    if (!options.nodes && !options.topology)
        mv_refuse("say which nodes there are, with --nodes or --topology; `mpiverse platform --help` lists the flags");
    mv_description cluster = mv_description_in(&options, 0);
    g_autoptr(GString) xml = mv_described_platform(&cluster);
    if (fputs(xml->str, stdout) < 0 || fflush(stdout) != 0)
        mv_refuse("cannot write the platform: %s", g_strerror(errno));
    return MV_STATUS_FINE;
}
