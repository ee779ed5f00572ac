/* A Python file as a provider. docs/python.md has its contract, and host.py the Python side. */
#ifndef BOXGATE_CHECK_PYTHON_PROVIDER_H
#define BOXGATE_CHECK_PYTHON_PROVIDER_H

#include <boxgate/provider.h>
#include <glib.h>

/* Imports the file into the chosen interpreter, once in a process. The provider reads a frame's
 * `arrays`, which its configuration must list. */
const bg_provider *python_provider_load(const char *path, GError **error);

#endif
