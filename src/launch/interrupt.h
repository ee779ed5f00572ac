/* SIGINT, SIGTERM and SIGHUP as something to poll, so that a run can record why it stopped. */
#ifndef BOXGATE_LAUNCH_INTERRUPT_H
#define BOXGATE_LAUNCH_INTERRUPT_H

/* Blocks them for good, and returns a descriptor that is readable once one is pending. Also makes a
 * closed pipe or a file size limit an error in place of a signal. */
int interrupt_watch(void);

/* The name of a pending one, such as "SIGINT", or NULL. */
const char *interrupt_pending(void);

#endif
