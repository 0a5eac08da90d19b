#include "cli/simulation/cluster_job.h"

#include "launch/job.h"
#include "sim/platform/platform_cluster.h"
#include "support/spelling.h"
#include "support/units.h"

#include <string.h>

/* SimGrid warns of FULLDUPLEX, and does not make a cluster's links the fat pipes that FATPIPE asks for. */
static bool has_usual_links(const xmlNode *cluster) {
    return !mv_is_among(mv_xml_value(cluster, "sharing_policy"), "FULLDUPLEX FATPIPE");
}

const xmlNode *mv_plain_cluster_in(const mv_platform_file *platform) {
    const xmlNode *cluster = NULL;
    for (const xmlNode *each = platform->file.root; each; each = mv_xml_following(each)) {
        if (!cluster && mv_xml_is(each, "cluster"))
            cluster = each;
        else if (!mv_xml_is(each, "platform zone config prop random trace trace_connect"))
            return NULL;
    }
    return mv_cluster_is_flat(cluster) && has_usual_links(cluster) && !platform->names.mentions_made_links ? cluster
                                                                                                           : NULL;
}

void mv_job_add_cluster(GString *job, const char *name, const mv_plain_cluster *cluster) {
    mv_job_add_bytes(job, "plain-cluster", cluster, sizeof *cluster);
    mv_job_add(job, "cluster-name", "%s", name);
}

/* The first of a list; 0 if the attribute is left out. */
static double quantity_in(const xmlNode *cluster, const char *attribute, mv_dimension dimension) {
    const char *list = mv_xml_value(cluster, attribute);
    g_autofree char *first = g_strndup(list, strcspn(list, ","));
    return *first ? mv_quantity_of(attribute, dimension, first) : 0;
}

static mv_cluster_link link_in(const xmlNode *cluster, const char *bandwidth, const char *latency, bool is_shared) {
    return (mv_cluster_link){quantity_in(cluster, bandwidth, MV_BANDWIDTH),
                             latency ? quantity_in(cluster, latency, MV_TIME) : 0, is_shared};
}

void mv_job_add_cluster_element(GString *job, const xmlNode *cluster) {
    long cores = 1;
    mv_whole_number(mv_xml_value(cluster, "core"), 1, G_MAXINT, &cores);
    bool shares_backbone = strcmp(mv_xml_value(cluster, "bb_sharing_policy"), "FATPIPE") != 0;
    mv_plain_cluster parts = {.speed = quantity_in(cluster, "speed", MV_SPEED),
                              .cores = (int)cores,
                              .prefix_length = (int)strlen(mv_xml_value(cluster, "prefix")),
                              .suffix_length = (int)strlen(mv_xml_value(cluster, "suffix")),
                              .is_split = strcmp(mv_xml_value(cluster, "sharing_policy"), "SHARED") != 0,
                              .link = link_in(cluster, "bw", "lat", true),
                              .limiter = link_in(cluster, "limiter_link", NULL, true),
                              .loopback = link_in(cluster, "loopback_bw", "loopback_lat", false),
                              .backbone = link_in(cluster, "bb_bw", "bb_lat", shares_backbone)};
    mv_job_add_cluster(job, mv_xml_value(cluster, "id"), &parts);
    for (const xmlNode *each = mv_xml_first(cluster); each; each = mv_xml_next(each))
        if (!strchr(mv_xml_value(each, "id"), '='))
            mv_job_add(job, "cluster-property", "%s=%s", mv_xml_value(each, "id"), mv_xml_value(each, "value"));
}
