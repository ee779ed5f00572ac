/* A graph of members, with their ports and dependencies. Neat calls it a runtime recipe; in boxgate
 * a recipe describes a model. */
#ifndef BOXGATE_RUNTIME_GRAPH_H
#define BOXGATE_RUNTIME_GRAPH_H

#include <boxgate/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BG_MAX_PORTS = 56 };

typedef struct {
    void *data;
    size_t size;
    bool is_dma_buf; /* then `fd` is synchronised when a frame's access opens and closes */
    int fd;
} bg_buffer;

typedef enum {
    BG_PORT_INPUT,   /* comes with each frame, and is only read */
    BG_PORT_PRIVATE, /* belongs to a slot of the pool and never leaves it */
    BG_PORT_OUTPUT,  /* belongs to a slot, and is the consumer's until it is released */
} bg_port_kind;

typedef struct {
    bg_port_kind kind;
    size_t size;
} bg_port;

typedef struct {
    uint32_t port;
    bool writes;
    size_t size; /* the least that the member needs */
} bg_use;

/* One invocation. The loans are the member's uses, in order, and end when it returns. */
typedef struct {
    const bg_buffer *loans;
    const void *tag; /* the frame's */
    uint32_t stream; /* no two frames in flight share one */
    uint32_t argument;
} bg_call;

typedef struct {
    const char *name;
    bg_status (*run)(void *context, const bg_call *call, bg_error *error);
    void *context;
    uint32_t argument;
    const bg_use *uses;
    uint32_t use_count;
    const uint32_t *after; /* members that must have finished; all earlier in the list */
    uint32_t after_count;
    size_t copies; /* bytes of payload that it copies */
} bg_member;

typedef struct {
    const bg_port *ports;
    uint32_t port_count;
    const bg_member *members;
    uint32_t member_count;
    /* The backend span runs from the call of the first to the return of the last. */
    uint32_t backend_first, backend_last;
} bg_graph;

/* Refuses cycles, ports that are unknown, too small, read before they are written or never
 * written, and a backend span whose end does not depend on its beginning. */
bg_status bg_graph_check(const bg_graph *graph, bg_error *error);

#endif
