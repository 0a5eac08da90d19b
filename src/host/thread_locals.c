#include "host/thread_locals.h"

#include "host/threads/threads.h"

/* A further thread has the first one's layout above its stack. A block that is not in there is one of the heap. */
static uintptr_t block_of(const mv_image *image, const mv_host_thread *thread) {
    if (!thread || thread->number == 0)
        return (uintptr_t)image->tls.start;
    uintptr_t below = mv_running->threads->all.items[0]->memory.id - (uintptr_t)image->tls.start;
    const mv_range *stack = &thread->memory.stack;
    return below <= thread->memory.id - (uintptr_t)(stack->start + stack->bytes) ? thread->memory.id - below : 0;
}

const mv_image *mv_thread_locals_at(uintptr_t address, uintptr_t *block) {
    const mv_threads *threads = mv_running->threads;
    int count;
    for (const mv_image *image = mv_images(&count); count > 0; count--, image++) {
        for (int i = 0; image->own && image->tls.bytes > 0 && i < (threads ? threads->all.count : 1); i++) {
            *block = block_of(image, threads ? threads->all.items[i] : NULL);
            if (*block && address - *block < image->tls.bytes)
                return image;
        }
    }
    return NULL;
}

uintptr_t mv_own_thread_locals(const mv_image *image) {
    return block_of(image, mv_has_threads() ? mv_thread_self() : NULL);
}
