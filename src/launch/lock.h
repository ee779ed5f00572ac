/* One measurement at a time on a machine. Who may use a board is the lab's business. */
#ifndef BOXGATE_LAUNCH_LOCK_H
#define BOXGATE_LAUNCH_LOCK_H

#include <glib.h>

/* Waits, saying so on stderr, until this process holds the lock, which it keeps until it ends. The
 * file is BOXGATE_LOCK_FILE, or else boxgate.lock in /run/lock, /dev/shm or /tmp. */
gboolean measurement_lock(GError **error);

/* The first of `folders` (which ends with NULL) where every user can make a file, or else the last.
 * The choice must not depend on who asks, or two users would take different locks. */
const char *lock_choose_folder(const char *const *folders);

#endif
