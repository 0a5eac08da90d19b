/* mpiverse platform */
#include "cli/commands.h"
#include "cli/flags/cluster_options.h"
#include "sim/platform/ready_platforms.h"
#include "support/diagnostics.h"
#include "support/text_file.h"

#include <errno.h>
#include <stdio.h>

static GString *asked_for(const mv_options *options) {
    if (options->operands[0])
        return mv_read_text("platform", mv_platform_path(options->operands[0]));
    if (!options->nodes && !options->topology)
        mv_refuse("say which nodes there are, with --nodes or --topology, or name a ready platform; "
                  "`mpiverse platform --help` lists the flags");
    mv_description cluster = mv_description_in(options, 0);
    return mv_described_platform(&cluster);
}

int mv_command_platform(char **words) {
    mv_options options = mv_options_parse(MV_PLATFORM, "platform",
                                          "usage: mpiverse platform FLAGS|NAME\n\n"
                                          "Prints a cluster in SimGrid's XML, to edit and to give to -platform:\n"
                                          "the one that the flags describe, or the ready one of that name.",
                                          words);
    if (options.operands[0] && words[1])
        mv_refuse("`mpiverse platform` takes either flags or one name, so not '%s' here", options.operands[0]);
    g_autoptr(GString) xml = asked_for(&options);
    if (fputs(xml->str, stdout) < 0 || fflush(stdout) != 0)
        mv_refuse("cannot write the platform: %s", g_strerror(errno));
    return MV_STATUS_FINE;
}
