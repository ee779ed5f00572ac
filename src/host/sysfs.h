/* The kernel's small files under /proc and /sys. */
#ifndef BOXGATE_HOST_SYSFS_H
#define BOXGATE_HOST_SYSFS_H

#include <glib.h>

/* A file's first line, without its newline; NULL if `path` is NULL or cannot be read. */
char *host_read_line(const char *path);

/* The same for the file `name` in the folder of `path`. */
char *host_read_beside(const char *path, const char *name);

/* The number that a file holds; NAN if it cannot be read. */
double host_read_number(const char *path);

/* Fields of /proc/PID/stat, by their numbers in proc(5). */
typedef enum { PROCESS_PARENT = 4, PROCESS_START_TICKS = 22 } process_field;

/* 0 if the process has gone. */
gint64 host_read_process(GPid process, process_field field);

/* The paths under /sys that match a shell pattern. BOXGATE_SYSFS names another tree. */
GStrv host_sysfs_glob(const char *pattern);

#endif
