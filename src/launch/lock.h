/* One measurement at a time on a machine. This is not board ownership, which is the lab's business.
 */
#ifndef BOXGATE_LAUNCH_LOCK_H
#define BOXGATE_LAUNCH_LOCK_H

#include <glib.h>

/* Waits, saying so on stderr, until this process holds the lock, which it then keeps until it ends.
 */
gboolean measurement_lock(GError **error);

#endif
