#include "dynamic/services.h"

#include "base/hash.h"
#include "base/text.h"
#include "mpi_model/driver.h"
#include "mpi_model/token.h"
#include "rma/access.h"

#include <string.h>

typedef struct publication {
    char *port;                     /* NULL once it is withdrawn */
    int published_at, withdrawn_at; /* moments */
} publication;

/* One rank's wait for one publication, which lasts through all its polls. */
typedef struct watch {
    mv_operation operation;
    mv_origin origin;
    int publication;
    int error; /* the same for each miss, or no loop would come back to a state */
} watch;

typedef struct service {
    MV_ARRAY(publication) publications;
    mv_map watches;         /* the latest of each rank */
    MV_ARRAY(int) watchers; /* of the next publication */
    mv_inbox *turn, *news;  /* tokens; the second is never given, and only turns watchers away */
} service;

typedef struct mv_services {
    mv_map by_name; /* by its hash */
} mv_services;

/* Any process may ask for the tokens. */
static mv_comm as_member(const mv_call *call) {
    return (mv_comm){.context = mv_world.context, .rank = call->rank->id};
}

static service *service_named(const mv_call *call, const char *name) {
    uint64_t key = mv_hash_bytes(0, name, strlen(name));
    if (!mv_world.services)
        mv_world.services = MV_NEW(mv_services);
    service *found = mv_map_get(&mv_world.services->by_name, key);
    if (found)
        return found;
    mv_map_put(&mv_world.services->by_name, key, found = MV_NEW(service));
    if (mv_the_driver.ordering) {
        mv_comm member = as_member(call);
        found->turn = mv_token_new(&member, true);
        found->news = mv_token_new(&member, false);
    }
    return found;
}

/* Returns the moment. */
static int begin_turn(mv_call *call, const service *named) {
    if (!named->turn)
        return 0;
    mv_comm member = as_member(call);
    mv_operation asking = {.rank = call->rank, .origin = &call->origin, .purpose = "for its turn", .blocking = true};
    mv_token_ask(named->turn, &member, &asking);
    mv_await_one(&asking);
    return mv_the_driver.ordering->moment();
}

static void end_turn(const service *named) {
    if (named->turn)
        mv_token_give(named->turn);
}

static publication *in_force(const service *named) {
    publication *latest = named->publications.count ? &named->publications.items[named->publications.count - 1] : NULL;
    return latest && latest->port ? latest : NULL;
}

int mv_service_publish(mv_call *call, const char *name, const char *port) {
    service *named = service_named(call, name);
    int moment = begin_turn(call, named);
    if (in_force(named)) {
        mv_fail(call, MPI_ERR_SERVICE, "\"%.80s\" is published already", name);
    } else {
        MV_PUSH(named->publications, (publication){mv_format("%.*s", MPI_MAX_PORT_NAME - 1, port), moment, 0});
        for (int i = 0; i < named->watchers.count; i++)
            mv_token_turn_away(named->news, named->watchers.items[i]);
        named->watchers.count = 0;
    }
    end_turn(named);
    return call->error;
}

int mv_service_unpublish(mv_call *call, const char *name) {
    service *named = service_named(call, name);
    int moment = begin_turn(call, named);
    publication *ended = in_force(named);
    if (ended) {
        mv_free(ended->port);
        *ended = (publication){NULL, ended->published_at, moment};
    } else {
        mv_fail(call, MPI_ERR_SERVICE, "\"%.80s\" is not published", name);
    }
    end_turn(named);
    return call->error;
}

static bool is_known(int moment) {
    return !mv_the_driver.ordering || mv_the_driver.ordering->is_past(moment);
}

/* The first that the running rank does not know to be withdrawn. It may be yet to come. */
static int next_publication(const service *named) {
    int index = named->publications.count;
    for (; index > 0; index--) {
        const publication *earlier = &named->publications.items[index - 1];
        if (!earlier->port && is_known(earlier->withdrawn_at))
            break;
    }
    return index;
}

static watch *watch_for(mv_call *call, service *named, int index) {
    watch *own = mv_map_get(&named->watches, (uint64_t)call->rank->id);
    if (own && own->publication == index)
        return own;
    mv_map_put(&named->watches, (uint64_t)call->rank->id, own = MV_NEW(watch));
    *own =
        (watch){{MV_LOCAL, call->rank, &own->origin, "for a name that no rank publishes", .holds = 1, .blocking = true},
                call->origin,
                index,
                MPI_SUCCESS};
    if (!named->news)
        return own;
    mv_comm member = as_member(call);
    mv_token_ask(named->news, &member, &own->operation);
    if (index < named->publications.count)
        mv_token_turn_away(named->news, call->rank->id);
    else
        MV_PUSH(named->watchers, call->rank->id);
    return own;
}

static int fail_to_find(mv_call *call, const char *name) {
    return mv_fail(call, MPI_ERR_NAME, "no port is published as \"%.80s\" at this time", name);
}

static bool poll_for(mv_call *call, service *named, int index, const char *name) {
    watch *own = watch_for(call, named, index);
    mv_operation *operation = &own->operation;
    if (!mv_await(&(mv_wait){.rule = MV_ALL, .may_miss = true, .count = 1, .operations = &operation})) {
        call->error = own->error = own->error ? own->error : fail_to_find(call, name);
        return false;
    }
    mv_the_driver.ordering->follow(named->publications.items[index].published_at);
    return true;
}

int mv_service_look_up(mv_call *call, const char *name, char *port) {
    service *named = service_named(call, name);
    int index = next_publication(named);
    bool is_sure = index < named->publications.count && is_known(named->publications.items[index].published_at);
    if (!is_sure && !poll_for(call, named, index, name))
        return call->error;
    begin_turn(call, named);
    const publication *found = in_force(named);
    if (found)
        memcpy(port, found->port, strlen(found->port) + 1);
    end_turn(named);
    return found ? MPI_SUCCESS : fail_to_find(call, name);
}
