/* Settings that the kernel and the runtimes keep out of reach: the umask, the locales, the time zone, and C++'s
 * handlers. The real ones are those of the copy whose memory is in place. Only a copy that has changed one pays for it.
 */
#include "base/hash.h"
#include "host/process.h"
#include "host/threads/threads.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* std::locale, which is returned through a pointer that comes before the arguments. */
typedef struct cxx_locale {
    void *shared;
} cxx_locale;

MV_EXPORT cxx_locale *_ZNSt6locale6globalERKS_(cxx_locale *old, const cxx_locale *locale);
void _ZNSt6localeC1ERKS_(cxx_locale *copy, const cxx_locale *locale);
void _ZNSt6localeD1Ev(cxx_locale *locale);

typedef enum setting {
    UMASK,
    THREAD_LOCALE,
    CXX_LOCALE,
    TERMINATE,
    UNEXPECTED,
    NEW_HANDLER,
    RESOURCE,
    SETTINGS
} setting;

typedef struct mv_settings_of_copy {
    unsigned changed; /* a bit for each */
    void *values[SETTINGS];
    const char *locale;     /* the name of all its categories; NULL for "C" */
    MV_ARRAY(char *) names; /* of locales, each once */
    uint64_t zone;          /* a hash of the TZ that it has last used */
} own_settings;

/* What each was before any copy changed it, and the function that exchanges it. */
static struct {
    void *first;
    void *(*exchange)(void *);
} settings[SETTINGS];

static own_settings *own(void) {
    if (!mv_running->settings)
        mv_running->settings = MV_NEW(own_settings);
    return mv_running->settings;
}

static void *change(setting which, void *(*exchange)(void *), void *value) {
    void *old = exchange(value);
    if (!mv_running || mv_is_own_code(exchange)) /* a C++ runtime that has come late keeps it for each copy */
        return old;
    if (!(own()->changed & 1U << which))
        settings[which].first = old;
    settings[which].exchange = exchange;
    own()->changed |= 1U << which;
    own()->values[which] = value;
    return old;
}

static void *value_of(const own_settings *copy, int which) {
    return copy->changed & 1U << which ? copy->values[which] : settings[which].first;
}

void mv_settings_switch(const mv_process *from, const mv_process *to) {
    static const own_settings untouched;
    const own_settings *old = from && from->settings ? from->settings : &untouched;
    const own_settings *new = to && to->settings ? to->settings : &untouched;
    if (old == new)
        return;
    for (int which = 0; which < SETTINGS; which++)
        if (value_of(old, which) != value_of(new, which))
            settings[which].exchange(value_of(new, which));
    const char *name = new->locale ? new->locale : "C";
    /* C++'s global locale sets C's as well. */
    if (value_of(old, CXX_LOCALE) != value_of(new, CXX_LOCALE) || strcmp(old->locale ? old->locale : "C", name) != 0)
        MV_REAL(setlocale)(LC_ALL, name);
}

static void *exchange_umask(void *mask) {
    return (void *)(uintptr_t)MV_REAL(umask)((mode_t)(uintptr_t)mask);
}

MV_EXPORT mode_t umask(mode_t mask) {
    return (mode_t)(uintptr_t)change(UMASK, exchange_umask, (void *)(uintptr_t)mask);
}

static void *exchange_thread_locale(void *locale) {
    return MV_REAL(uselocale)(locale);
}

MV_EXPORT locale_t uselocale(locale_t locale) {
    bool is_shared = !mv_has_threads() || mv_thread_self()->number == 0; /* the C library's thread, by all copies */
    return locale && is_shared ? change(THREAD_LOCALE, exchange_thread_locale, locale) : MV_REAL(uselocale)(locale);
}

/* The C library frees a name at the next change, which may be a switch. */
static char *lasting(const char *name) {
    for (int i = 0; i < own()->names.count; i++)
        if (strcmp(own()->names.items[i], name) == 0)
            return own()->names.items[i];
    char *copy = mv_copy_text(name);
    MV_PUSH(mv_running->settings->names, copy);
    return copy;
}

MV_EXPORT char *setlocale(int category, const char *name) {
    char *result = MV_REAL(setlocale)(category, name);
    if (!mv_running || !result)
        return result;
    result = lasting(result);
    own()->locale = lasting(MV_REAL(setlocale)(LC_ALL, NULL));
    return result;
}

/* Each value has a reference that is never given up, so the runtime's own may go. */
static void *exchange_cxx_locale(void *shared) {
    cxx_locale old;
    MV_REAL(_ZNSt6locale6globalERKS_)(&old, &(cxx_locale){shared});
    void *was = old.shared;
    MV_REAL(_ZNSt6localeD1Ev)(&old);
    return was;
}

cxx_locale *_ZNSt6locale6globalERKS_(cxx_locale *old, const cxx_locale *locale) {
    cxx_locale held;
    if (!mv_running || mv_is_own_code(MV_REAL(_ZNSt6locale6globalERKS_)))
        return MV_REAL(_ZNSt6locale6globalERKS_)(old, locale);
    MV_REAL(_ZNSt6localeC1ERKS_)(&held, locale);
    MV_REAL(_ZNSt6localeC1ERKS_)(old, &(cxx_locale){change(CXX_LOCALE, exchange_cxx_locale, held.shared)});
    return old;
}

#define EXCHANGING(which, name)                     \
    MV_EXPORT void *name(void *value);              \
    void *name(void *value) {                       \
        return change(which, MV_REAL(name), value); \
    }

EXCHANGING(TERMINATE, _ZSt13set_terminatePFvvE)
EXCHANGING(UNEXPECTED, _ZSt14set_unexpectedPFvvE)
EXCHANGING(NEW_HANDLER, _ZSt15set_new_handlerPFvvE)
EXCHANGING(RESOURCE, _ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE)

static uint64_t hash_of_zone(void) {
    const char *zone = getenv("TZ");
    return zone ? mv_hash_bytes(0, zone, strlen(zone)) | 2 : 1;
}

/* tzname and its kin are among a copy's globals, and the C library sets them only when TZ is not what it saw last,
 * perhaps in another copy. So it is shown another zone first. */
static void mind_zone(void) {
    static uint64_t last_used;
    if (!mv_running)
        return;
    uint64_t zone = hash_of_zone();
    if (own()->zone != zone) {
        char **environment = environ, *other[] = {"TZ=<other>0", NULL};
        environ = other;
        MV_REAL(tzset)();
        environ = environment;
    }
    if (own()->zone != zone || last_used != zone)
        MV_REAL(tzset)();
    own()->zone = last_used = zone;
}

MV_EXPORT void tzset(void) {
    mind_zone();
    MV_REAL(tzset)();
}

MV_EXPORT struct tm *localtime_r(const time_t *time, struct tm *result) {
    mind_zone();
    return MV_REAL(localtime_r)(time, result);
}

MV_EXPORT char *ctime_r(const time_t *time, char *text) {
    mind_zone();
    return MV_REAL(ctime_r)(time, text);
}

MV_EXPORT time_t mktime(struct tm *time) {
    mind_zone();
    return MV_REAL(mktime)(time);
}
