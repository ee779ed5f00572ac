/* A launch that brings no attempt back leaves a failure of its board in the results folder, so that
 * no older pass stands for it. A command that was to measure nothing leaves none. */
#ifndef BOXGATE_DEVKIT_NO_VERDICT_H
#define BOXGATE_DEVKIT_NO_VERDICT_H

#include "devkit/command.h"

gboolean no_verdict_record(const char *host, const remote_command *command, const char *cause,
                           GError **error);

/* A process that records such a failure if this one is killed. Clearing it dismisses it. */
typedef struct {
    GPid process; /* or 0 */
    int lifeline;
} no_verdict_watch;

/* It forks, so call it before there are threads. */
no_verdict_watch no_verdict_watch_start(const char *host, const remote_command *command);
void no_verdict_watch_clear(no_verdict_watch *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(no_verdict_watch, no_verdict_watch_clear)

#endif
