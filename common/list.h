/* An intrusive circular list. The head is a node too. */
#ifndef COMMON_LIST_H
#define COMMON_LIST_H

#include "common/macros.h"

#include <stdbool.h>

struct list {
    struct list *next;
    struct list *previous;
};

#define LIST_INITIALIZER(head) \
    {                          \
        &(head), &(head)       \
    }

/* Declares `item` as a `type *`. The body may remove `item`, but no other. */
#define list_for_each(type, item, head, member)                               \
    for (type *item = CONTAINER_OF((head)->next, type, member), *item##_next; \
         list_node_of(item, type, member) != (head) &&                        \
         (item##_next = CONTAINER_OF(item->member.next, type, member), true); \
         item = item##_next)

#define list_node_of(item, type, member) \
    ((struct list *)(void *)((char *)(item) + offsetof(type, member)))

static inline void list_init(struct list *node)
{
    node->next = node;
    node->previous = node;
}

static inline bool list_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *node)
{
    node->next = head;
    node->previous = head->previous;
    head->previous->next = node;
    head->previous = node;
}

/* Leaves the node empty, so removing it twice is harmless. */
static inline void list_remove(struct list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    list_init(node);
}

/* Moves every node of `from` to the end of `head`. */
static inline void list_splice(struct list *head, struct list *from)
{
    if (list_empty(from))
        return;
    from->next->previous = head->previous;
    from->previous->next = head;
    head->previous->next = from->next;
    head->previous = from->previous;
    list_init(from);
}

#endif
