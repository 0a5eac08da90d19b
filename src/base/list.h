/* An intrusive doubly linked list; all zeroes is the empty one. */
#ifndef MV_LIST_H
#define MV_LIST_H

#include <stddef.h>

typedef struct mv_link {
    struct mv_link *previous, *next;
} mv_link;

typedef struct mv_list {
    mv_link *first, *last;
} mv_list;

#define MV_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define MV_LIST_EACH(link, list) for (mv_link * (link) = (list)->first; (link); (link) = (link)->next)

static inline void mv_list_append(mv_list *list, mv_link *link) {
    *link = (mv_link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void mv_list_remove(mv_list *list, mv_link *link) {
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

#endif
