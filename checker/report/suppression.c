#include "checker/report/suppression.h"

#include "base/hash.h"
#include "checker/settings.h"
#include "host/callers.h"
#include "host/catalogue.h"
#include "host/host.h"
#include "host/images.h"
#include "host/scripts/places.h"
#include "runtime/reply.h"

#include <string.h>

/* The same in every process of a check. */
static uint64_t hash_code(uint64_t hash, const void *address) {
    const mv_image *image = mv_image_at(address);
    if (!image)
        return mv_script_place_at(address) ? mv_hash_word(hash, (uintptr_t)address) : hash;
    return mv_hash_word(mv_hash_bytes(hash, image->path, strlen(image->path)), (uintptr_t)address - image->bias);
}

static uint64_t key_of(mv_finding_kind kind, const mv_location *at) {
    const void *callers[MV_MOST_FRAMES];
    const void *const *frames = at->frame_count ? at->frames : callers;
    int count = at->frame_count ? at->frame_count : mv_callers_list(at->origin.callers, callers);
    uint64_t key = hash_code(mv_hash_word(mv_pair_key(kind, at->line), MV_ABOUT_SUPPRESSION), at->origin.site);
    for (int i = 0; i < count; i++)
        key = hash_code(key, frames[i]);
    return key;
}

static void ask(uint64_t key, mv_finding_kind kind, const mv_location *at) {
    mv_text waiting = mv_reply_exchange((mv_text){0}), question = {0};
    mv_reply("finding", "%s", mv_finding_kind_name(kind));
    mv_reply_location("location", at);
    mv_text place = mv_reply_exchange((mv_text){0});
    mv_text_add_bytes(&question, &(mv_catalogue_question){.key = key, .topic = MV_ABOUT_SUPPRESSION},
                      sizeof(mv_catalogue_question));
    mv_text_add_bytes(&question, place.bytes, place.length);
    mv_reply_bytes("question", question.bytes, question.length);
    mv_reply_send();
    mv_reply_exchange(waiting);
    mv_free(place.bytes);
    mv_free(question.bytes);
}

static int rule_at(mv_finding_kind kind, const mv_location *at) {
    uint64_t key = key_of(kind, at);
    if (!mv_catalogue_find(MV_IN_CATALOGUE(mv_catalogue_head, 0), key))
        ask(key, kind, at);
    return (int)mv_catalogue_await(key);
}

int mv_suppression_of(const mv_finding *finding) {
    if (!mv_settings.suppresses)
        return 0;
    int rule = 0;
    for (int i = 0; i < finding->locations.count && !rule; i++) {
        const mv_location *at = &finding->locations.items[i];
        if (!at->aside || strcmp(at->state, MV_STATE_OF_AWAITED) == 0)
            rule = rule_at(finding->kind, at);
    }
    return rule ? rule : rule_at(finding->kind, &(mv_location){.state = ""});
}

bool mv_is_suppressed_at(mv_finding_kind kind, const mv_origin *origin) {
    return mv_settings.suppresses && rule_at(kind, &(mv_location){.origin = *origin, .state = ""}) > 0;
}

bool mv_is_excused(const mv_origin *origin) {
    static struct recent {
        const void *site;
        uint32_t callers;
        bool is_excused;
    } recent[251];
    if (!mv_settings.suppresses || !origin || !origin->site)
        return false;
    struct recent *slot = &recent[((uintptr_t)origin->site + origin->callers) % MV_COUNT_OF(recent)];
    if (slot->site != origin->site || slot->callers != origin->callers)
        *slot = (struct recent){origin->site, origin->callers, mv_is_suppressed_at(MV_DEADLOCK, origin)};
    return slot->is_excused;
}
