#include "host/sysfs.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>

char *host_read_line(const char *path) {
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;

    char line[256];
    gboolean read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    return read ? g_strdup(g_strchomp(line)) : NULL;
}

char *host_read_beside(const char *path, const char *name) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    return host_read_line(beside);
}

double host_read_number(const char *path) {
    g_autofree char *line = host_read_line(path);
    return line && *line ? g_ascii_strtod(line, NULL) : NAN;
}

gint64 host_read_process(GPid process, process_field field) {
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", process);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')'))
        return 0;

    /* The name may hold anything, so the fields are counted from the bracket that closes it. */
    enum { NAME_FIELD = 2 };
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", -1);
    const guint index = field - NAME_FIELD;
    return index < g_strv_length(fields) ? g_ascii_strtoll(fields[index], NULL, 10) : 0;
}

GStrv host_sysfs_glob(const char *pattern) {
    const char *root = g_getenv("BOXGATE_SYSFS");
    g_autofree char *whole = g_build_filename(root ? root : "/sys", pattern, NULL);

    glob_t found = {0};
    gboolean matched = glob(whole, GLOB_BRACE, NULL, &found) == 0;
    GStrv paths = matched ? g_strdupv(found.gl_pathv) : g_new0(char *, 1);
    globfree(&found);
    return paths;
}
