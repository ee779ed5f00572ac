/* Finding CTF traces, which LTTng nests several folders deep. */
#ifndef BOXGATE_TRACE_FOLDERS_H
#define BOXGATE_TRACE_FOLDERS_H

#include <glib.h>

/* The paths of the folders at or under `folder` that have a metadata file. Fails if there are none.
 * Links below `folder` are not followed. */
GPtrArray *trace_folders(const char *folder, GError **error);

/* The host that those traces name, or their hosts with + between; NULL if none does. It only looks
 * at the metadata's text, so it is quick, and safe on a damaged trace. */
char *trace_host(const char *folder);

#endif
