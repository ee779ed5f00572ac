#include "runtime/graph.h"

#include "kernels/fail.h"

#include <stdlib.h>

/* What is certain once a member has finished: a bit for each port written, and this one. */
#define BACKEND_BEGUN (1ull << BG_MAX_PORTS)

static bg_status check_uses(const bg_graph *graph, const bg_member *member, uint64_t *done,
                            bg_error *error) {
    const uint64_t before = *done;
    if (!member->run || member->use_count > BG_MAX_PORTS)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "member %s has no function, or too many ports",
                       member->name);
    for (const bg_use *use = member->uses; use < member->uses + member->use_count; use++) {
        if (use->port >= graph->port_count)
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "member %s uses unknown port %u", member->name,
                           use->port);
        const bg_port *port = &graph->ports[use->port];
        if (use->size > port->size)
            return BG_FAIL(error, BG_ERROR_BUFFER,
                           "member %s needs %zu bytes of port %u, which has %zu", member->name,
                           use->size, use->port, port->size);
        if (use->writes && port->kind == BG_PORT_INPUT)
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "member %s writes input port %u", member->name,
                           use->port);
        if (!use->writes && port->kind != BG_PORT_INPUT && !(before >> use->port & 1))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "member %s reads port %u before it is written",
                           member->name, use->port);
        *done |= (uint64_t)use->writes << use->port;
    }
    return BG_OK;
}

static bg_status check_members(const bg_graph *graph, uint64_t *done, bg_error *error) {
    uint64_t written = 0;
    for (uint32_t m = 0; m < graph->member_count; m++) {
        const bg_member *member = &graph->members[m];
        done[m] = m == graph->backend_first ? BACKEND_BEGUN : 0;
        for (uint32_t i = 0; i < member->after_count; i++) {
            if (member->after[i] >= m)
                return BG_FAIL(
                    error, BG_ERROR_ARGUMENT,
                    "member %s waits for one that is not before it, which allows a cycle",
                    member->name);
            done[m] |= done[member->after[i]];
        }
        bg_status status = check_uses(graph, member, &done[m], error);
        if (status != BG_OK)
            return status;
        written |= done[m];
    }
    for (uint32_t p = 0; p < graph->port_count; p++)
        if (graph->ports[p].kind == BG_PORT_OUTPUT && !(written >> p & 1))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "no member writes output port %u", p);
    if (graph->backend_last >= graph->member_count || !(done[graph->backend_last] & BACKEND_BEGUN))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "the backend span's last member does not depend on its first");
    return BG_OK;
}

bg_status bg_graph_check(const bg_graph *graph, bg_error *error) {
    if (graph->member_count == 0 || graph->port_count > BG_MAX_PORTS)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a graph has one or more members and at most %d ports", BG_MAX_PORTS);
    uint64_t *done = calloc(graph->member_count, sizeof *done);
    bg_status status = done ? check_members(graph, done, error)
                            : BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a graph");
    free(done);
    return status;
}
