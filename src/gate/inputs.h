/* The files that a command reads: those that it is given, and those that they name. `devkit` sends
 * them, and no output may replace one. What is invalid is left for the command to report. */
#ifndef BOXGATE_GATE_INPUTS_H
#define BOXGATE_GATE_INPUTS_H

#include "options/request.h"

typedef struct {
    GPtrArray *paths;             /* absolute; a folder stands for all that is in it */
    gboolean uses_shipped_frames; /* a scenario of a profile replays them */
} input_list;

void input_list_clear(input_list *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(input_list, input_list_clear)

/* `paths` are of command_request_paths(), or some of those. */
input_list inputs_of(const command_request *request, const GArray *paths);

/* Adds a profile's folder, and what the scenarios that the request may run name. */
void inputs_add_profile(input_list *self, const command_request *request, const char *folder);

#endif
