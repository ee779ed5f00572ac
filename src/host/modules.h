/* The files of a Python provider. Nothing of it is run, so no interpreter is needed. */
#ifndef BOXGATE_HOST_MODULES_H
#define BOXGATE_HOST_MODULES_H

#include <glib.h>

/* Whether the path, which may be NULL, names a Python file. */
gboolean module_is_python(const char *path);

/* The modules that the file imports from its own folder, directly or through others, as absolute
 * paths in a fixed order. A package counts whole, and so does an import that may never be reached.
 * A shared library counts if a string in one of them names it from that file's folder. */
GStrv modules_beside(const char *path);

#endif
