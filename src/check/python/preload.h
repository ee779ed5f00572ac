/* A process can have only one library of a name. boxgate has loaded the system's GLib and libcrypto
 * before Python starts, and a module from conda, such as cv2, then fails for want of its own newer
 * ones. The cure is to run boxgate on the environment's copies. */
#ifndef BOXGATE_CHECK_PYTHON_PRELOAD_H
#define BOXGATE_CHECK_PYTHON_PRELOAD_H

#include <glib.h>

/* If `folder` has other copies of this process's libraries, on which the program can run, replaces
 * the process with a new start of it that preloads those. There, the same call returns. */
gboolean preload_libraries_of(const char *folder, GError **error);

#endif
