#include "cli/findings/site_list.h"

bool mv_sites_hear(GPtrArray *sites, const mv_field *field, const char *module) {
    if (mv_field_is(field, "site"))
        g_ptr_array_add(sites, g_memdup2(&(mv_site){.call = g_intern_string(field->value)}, sizeof(mv_site)));
    else if (mv_field_is(field, "site-at"))
        ((mv_site *)sites->pdata[sites->len - 1])->place = mv_source_at(module, (uint64_t)mv_field_integer(field));
    else
        return false;
    return true;
}
