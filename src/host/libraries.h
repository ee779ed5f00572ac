/* The shared libraries that a program or a provider is linked to, directly or through others,
 * and those whose names it holds for dlopen(). Nothing of the file is run. Each call gives absolute
 * paths. For a Python file they are the modules beside it (modules.h), and any other file that is
 * not ELF has none. */
#ifndef BOXGATE_HOST_LIBRARIES_H
#define BOXGATE_HOST_LIBRARIES_H

#include <glib.h>

/* All that this machine's dynamic loader would load with it, in that environment. */
GStrv libraries_loaded(const char *path, char **environment);

/* Those that it brings along, whatever its architecture: they are in its own folder, or in one that
 * its run path names. Each path ends in the name by which the library is asked for, so it may be a
 * link. A library comes before those that need it. */
GStrv libraries_beside(const char *path);

/* The hidden folder beside the file in which `devkit` puts those libraries on a board. */
char *libraries_sent_folder(const char *path);

/* Those in that folder that it is linked to, in the same order; none if `devkit` did not send the
 * file. */
GStrv libraries_sent(const char *path);

/* A library that the loader would give the program although another was sent, or NULL. That takes a
 * DT_RPATH, which comes before LD_LIBRARY_PATH. */
char *libraries_taken_over_sent(const char *program, char **environment);

#endif
