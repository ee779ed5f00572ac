#include "launch/scope.h"

#include "base/error.h"
#include "base/files.h"

#include <unistd.h>

#define MAX_DEADLINE_S 1e9

/* What Neat's drivers and tests print when a device may still be using its buffers. */
static const char *const default_fault_patterns[] = {"UNRETIRED", "DMA_RETIREMENT_UNKNOWN",
                                                     "quarantined until platform recovery",
                                                     "HARDWARE_FAIL_STOP", NULL};

static void launch_free(gpointer data) {
    admitted_launch *self = data;
    g_strfreev(self->command);
    g_free(self->cwd);
    g_hash_table_unref(self->digests);
    g_hash_table_unref(self->variables);
    g_free(self);
}

void scope_free(supervisor_scope *self) {
    g_free(self->state_dir);
    g_free(self->socket_path);
    g_ptr_array_unref(self->launches);
    g_ptr_array_unref(self->fault_patterns);
    json_decref(self->config);
    g_free(self);
}

/* Copies an object of strings and nulls. An absent object is an empty one. */
static gboolean read_table(GHashTable *table, json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (!json_is_text(value) && !json_is_null(value))
            return FALSE;
        g_hash_table_insert(table, g_strdup(key), g_strdup(json_string_value(value)));
    }
    return !object || json_is_object(object);
}

static gboolean add_launch(supervisor_scope *self, json_t *entry, GError **error) {
    json_t *command, *deadline, *digests, *variables = NULL;
    const char *cwd = NULL;
    json_error_t problem;
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{s:o, s:o, s:o, s?s, s?o}", "command",
                       &command, "deadline_sec", &deadline, "sha256", &digests, "cwd", &cwd, "env",
                       &variables) != 0)
        return FAIL(error, "%s", problem.text);

    admitted_launch *launch = g_new0(admitted_launch, 1);
    launch->command = json_to_strv(command);
    launch->cwd = g_strdup(cwd);
    launch->digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    launch->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_ptr_array_add(self->launches, launch);

    if (!read_table(launch->digests, digests) || !read_table(launch->variables, variables))
        return FAIL(error, "\"sha256\" and \"env\" must be objects whose values are strings");
    if (!launch->command || !g_path_is_absolute(launch->command[0]) ||
        !g_hash_table_contains(launch->digests, launch->command[0]))
        return FAIL(error, "\"command\" must be a list of strings whose first is an absolute path "
                           "with a digest in \"sha256\"");
    if (!json_to_double(deadline, &launch->deadline_s) || launch->deadline_s <= 0 ||
        launch->deadline_s >= MAX_DEADLINE_S)
        return FAIL(error, "\"deadline_sec\" must be a number above 0 and below %.0f",
                    MAX_DEADLINE_S);
    return TRUE;
}

static gboolean add_launches(supervisor_scope *self, const json_t *entries, GError **error) {
    if (json_array_size(entries) == 0)
        return FAIL(error, "\"launches\" must list one or more launches");

    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!add_launch(self, json_array_get(entries, i), error)) {
            g_prefix_error(error, "launches[%zu]: ", i);
            return FALSE;
        }
    return TRUE;
}

static gboolean add_fault_patterns(supervisor_scope *self, const json_t *list, GError **error) {
    if (!json_is_array(list))
        return FAIL(error, "\"fault_patterns\" must be a list of regular expressions");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text || !*text)
            return FAIL(error, "fault_patterns[%zu] must be a string that is not empty", i);

        /* A log may hold any bytes. */
        GRegex *pattern = g_regex_new(text, G_REGEX_CASELESS | G_REGEX_RAW, 0, error);
        if (!pattern)
            return FAIL_IN(error, "fault_patterns");
        g_ptr_array_add(self->fault_patterns, pattern);
    }
    return TRUE;
}

supervisor_scope *scope_new(json_t *config, const char *base, GError **error) {
    g_autoptr(json_t) defaults = json_from_strv((char *const *)default_fault_patterns);
    const char *state_dir, *socket_path = NULL;
    json_t *launches, *patterns = defaults;
    json_error_t problem;
    if (json_unpack_ex(config, &problem, JSON_STRICT, "{s:s, s?s, s:o, s?o}", "state_dir",
                       &state_dir, "socket", &socket_path, "launches", &launches, "fault_patterns",
                       &patterns) != 0)
        return FAIL_NULL(error, "%s", problem.text);

    g_autoptr(supervisor_scope) self = g_new0(supervisor_scope, 1);
    self->state_dir = g_canonicalize_filename(state_dir, base);
    self->socket_path = socket_path ? g_canonicalize_filename(socket_path, base)
                                    : g_build_filename(self->state_dir, "socket", NULL);
    self->launches = g_ptr_array_new_with_free_func(launch_free);
    self->fault_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    self->config = json_incref(config);

    if (!add_launches(self, launches, error) || !add_fault_patterns(self, patterns, error))
        return NULL;
    return g_steal_pointer(&self);
}

static gboolean check_digests(const admitted_launch *launch, GError **error) {
    GHashTableIter each;
    gpointer path, pinned;
    g_hash_table_iter_init(&each, launch->digests);
    while (g_hash_table_iter_next(&each, &path, &pinned)) {
        g_autofree char *digest = file_sha256(path, error);
        if (!digest)
            return FALSE;
        if (g_strcmp0(digest, pinned) != 0)
            return FAIL(error, "%s does not have its pinned digest", (char *)path);
    }
    return TRUE;
}

supervisor_scope *scope_admit(const char *path, GError **error) {
    g_autoptr(json_t) config = json_file_read(path, error);
    if (!config)
        return NULL;

    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *base = g_path_get_dirname(absolute);
    g_autoptr(supervisor_scope) self = scope_new(config, base, error);
    if (!self) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }

    for (guint i = 0; i < self->launches->len; i++)
        if (!check_digests(self->launches->pdata[i], error)) {
            g_prefix_error(error, "%s: launches[%u]: ", path, i);
            return NULL;
        }
    return g_steal_pointer(&self);
}

static gboolean admits(const admitted_launch *launch, const run_message *message, GError **error) {
    if (message->deadline == DEADLINE_SECONDS && message->deadline_s > launch->deadline_s)
        return FAIL(error, "the deadline is not within the pinned %g s", launch->deadline_s);
    if (launch->cwd && !g_str_equal(launch->cwd, message->cwd))
        return FAIL(error, "the working folder is not the pinned one");

    GHashTableIter each;
    gpointer name, pinned;
    g_hash_table_iter_init(&each, launch->variables);
    while (g_hash_table_iter_next(&each, &name, &pinned))
        if (g_strcmp0(pinned, g_environ_getenv(message->environment, name)) != 0)
            return FAIL(error, "%s is not as pinned", (char *)name);

    return check_digests(launch, error);
}

const admitted_launch *scope_match(const supervisor_scope *self, const run_message *message,
                                   GError **error) {
    /* Either would load code that no digest covers. */
    for (const char *const *name = (const char *[]){"LD_PRELOAD", "LD_AUDIT", NULL}; *name;
         name++) {
        const char *value = g_environ_getenv(message->environment, *name);
        if (value && *value)
            return FAIL_NULL(error, "%s is set", *name);
    }

    g_autoptr(GError) mismatch = NULL;
    for (guint i = 0; i < self->launches->len; i++) {
        const admitted_launch *launch = self->launches->pdata[i];
        if (!g_strv_equal((const char *const *)launch->command,
                          (const char *const *)message->command))
            continue;

        g_clear_error(&mismatch);
        if (admits(launch, message, &mismatch))
            return launch;
    }

    if (mismatch)
        return FAIL_NULL(error, "%s", mismatch->message);
    return FAIL_NULL(error, "the command %.200s is not one of those admitted, with these arguments",
                     message->command[0]);
}

static gboolean check_text(const supervisor_scope *self, const char *path, const char *text,
                           gsize size, GRegexMatchFlags flags, GError **error) {
    for (guint i = 0; size > 0 && i < self->fault_patterns->len; i++) {
        const GRegex *pattern = self->fault_patterns->pdata[i];
        g_autoptr(GError) problem = NULL;
        if (g_regex_match_full(pattern, text, (gssize)size, 0, flags, NULL, &problem))
            return FAIL(error, "a run reported a hardware fault: %s matches '%s'", path,
                        g_regex_get_pattern(pattern));
        if (problem)
            return FAIL(error, "%s cannot be searched for faults: %s", path, problem->message);
    }
    return TRUE;
}

gboolean scope_check_log(const supervisor_scope *self, const char *path, GError **error) {
    /* GLib's regular expressions count in ints. */
    g_autoptr(GBytes) log = file_map(path, G_MAXINT, error);
    if (!log)
        return FALSE;

    gsize size;
    const char *text = g_bytes_get_data(log, &size);
    return check_text(self, path, text, size, 0, error);
}

/* The file is read and not mapped, since its writer may still cut it short. */
gboolean scope_follow_log(const supervisor_scope *self, const char *path, goffset *searched,
                          GError **error) {
    enum { OVERLAP = 4096, AT_ONCE = 16 << 20 };
    int fd = file_open(path, G_MAXSIZE, error);
    if (fd < 0)
        return FALSE;

    const goffset start = MAX(*searched - OVERLAP, 0), end = lseek(fd, 0, SEEK_END);
    const gsize wanted = end > *searched ? (gsize)MIN(end - start, AT_ONCE) : 0;
    g_autofree char *text = g_malloc(wanted + 1);
    const ssize_t size = pread(fd, text, wanted, start);
    close(fd);
    if (size <= 0)
        return TRUE;

    *searched = start + size;
    const GRegexMatchFlags in_the_middle =
        G_REGEX_MATCH_NOTEOL | (start ? G_REGEX_MATCH_NOTBOL : 0);
    return check_text(self, path, text, (gsize)size, in_the_middle, error);
}

json_t *scope_pin(const launch_request *request, char *const *files, const char *const *variables,
                  GError **error) {
    g_autoptr(json_t) digests = json_object();
    for (; *files; files++) {
        g_autofree char *digest = file_sha256(*files, error);
        if (!digest)
            return NULL;
        json_object_set_new(digests, *files, json_string(digest));
    }

    json_t *pinned = json_object();
    for (; *variables; variables++)
        json_object_set_new(pinned, *variables,
                            json_text(g_environ_getenv(request->environment, *variables)));

    json_t *cwd = request->cwd ? json_text(request->cwd) : NULL;
    return json_pack("{s:o, s:o*, s:f, s:O, s:o}", "command", json_from_strv(request->command),
                     "cwd", cwd, "deadline_sec", request->deadline_s, "sha256", digests, "env",
                     pinned);
}
