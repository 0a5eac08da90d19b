#include "sim/platform/hwloc.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/xml_file.h"

#include <string.h>

static bool is_object(const xmlNode *element, const char *types) {
    return mv_xml_is(element, "object") && mv_is_among(mv_xml_value(element, "type"), types);
}

static bool is_third_level_cache(const xmlNode *element) {
    return is_object(element, "L3Cache") ||
           (is_object(element, "Cache") && strcmp(mv_xml_value(element, "depth"), "3") == 0);
}

/* Hardware threads count only where the file has no cores. */
mv_node_shape mv_hwloc_read(const char *path) {
    mv_xml_file file = mv_xml_read("topology", path);
    xmlDoc *document = file.root->doc;
    long cores = 0, threads = 0, sockets = 0, caches = 0;
    for (const xmlNode *each = file.root; each; each = mv_xml_following(each)) {
        cores += is_object(each, "Core");
        threads += is_object(each, "PU");
        sockets += is_object(each, "Package Socket");
        caches += is_third_level_cache(each);
    }
    xmlFreeDoc(document);
    cores = cores ? cores : threads;
    if (cores == 0)
        mv_refuse("%s names no core; make it on a compute node, with `lstopo node.xml`", path);
    return (mv_node_shape){cores, sockets, caches ? (cores + caches - 1) / caches : 0};
}
