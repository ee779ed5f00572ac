#include "runtime/graph.h"

#include "kernels/fail.h"

#include <stdlib.h>

/* A member's guarantees are what is certain once it has finished: a bit for each port that has been
 * written, and this one. */
#define BACKEND_BEGUN (1ull << BG_MAX_PORTS)

static bool is_written(uint64_t guarantees, uint32_t port) {
    return guarantees >> port & 1;
}

/* `inherited` are the guarantees of the members that this one waits for. */
static bg_status check_use(const bg_graph *graph, const bg_member *member, const bg_use *use,
                           uint64_t inherited, bg_error *error) {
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
    if (!use->writes && port->kind != BG_PORT_INPUT && !is_written(inherited, use->port))
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "member %s reads port %u before it is written",
                       member->name, use->port);
    return BG_OK;
}

/* Sets guarantees[m], from those of the members before it. */
static bg_status check_member(const bg_graph *graph, uint32_t m, uint64_t *guarantees,
                              bg_error *error) {
    const bg_member *member = &graph->members[m];
    uint64_t inherited = m == graph->backend_first ? BACKEND_BEGUN : 0;
    for (uint32_t i = 0; i < member->after_count; i++) {
        if (member->after[i] >= m)
            return BG_FAIL(error, BG_ERROR_ARGUMENT,
                           "member %s waits for one that is not before it, which allows a cycle",
                           member->name);
        inherited |= guarantees[member->after[i]];
    }

    if (!member->run || member->use_count > BG_MAX_PORTS)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "member %s has no function, or too many ports",
                       member->name);

    guarantees[m] = inherited;
    for (const bg_use *use = member->uses; use < member->uses + member->use_count; use++) {
        const bg_status status = check_use(graph, member, use, inherited, error);
        if (status != BG_OK)
            return status;
        if (use->writes)
            guarantees[m] |= 1ull << use->port;
    }
    return BG_OK;
}

static bg_status check_members(const bg_graph *graph, uint64_t *guarantees, bg_error *error) {
    uint64_t at_the_end = 0;
    for (uint32_t m = 0; m < graph->member_count; m++) {
        const bg_status status = check_member(graph, m, guarantees, error);
        if (status != BG_OK)
            return status;
        at_the_end |= guarantees[m];
    }

    for (uint32_t port = 0; port < graph->port_count; port++)
        if (graph->ports[port].kind == BG_PORT_OUTPUT && !is_written(at_the_end, port))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "no member writes output port %u", port);

    if (graph->backend_last >= graph->member_count ||
        !(guarantees[graph->backend_last] & BACKEND_BEGUN))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "the backend span's last member does not depend on its first");
    return BG_OK;
}

bg_status bg_graph_check(const bg_graph *graph, bg_error *error) {
    if (graph->member_count == 0 || graph->port_count > BG_MAX_PORTS)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a graph has one or more members and at most %d ports", BG_MAX_PORTS);

    uint64_t *guarantees = calloc(graph->member_count, sizeof *guarantees);
    if (!guarantees)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a graph");

    const bg_status status = check_members(graph, guarantees, error);
    free(guarantees);
    return status;
}
