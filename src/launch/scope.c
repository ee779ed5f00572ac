#include "launch/scope.h"

#include "base/error.h"
#include "base/files.h"

json_t *scope_pin(const launch_request *request, char *const *files, const char *const *variables,
                  GError **error) {
    g_autoptr(json_t) digests = json_object(), pinned = json_object();
    for (; *files; files++) {
        g_autofree char *digest = file_sha256(*files, error);
        if (!digest)
            return NULL;
        json_object_set_new(digests, *files, json_string(digest));
    }
    for (; *variables; variables++)
        json_object_set_new(pinned, *variables,
                            json_text(g_environ_getenv(request->environment, *variables)));
    return json_pack("{s:o, s:o, s:f, s:O, s:O}", "command", json_from_strv(request->command),
                     "cwd", json_text(request->cwd), "deadline_sec", request->deadline_s, "sha256",
                     digests, "env", pinned);
}

static gboolean check_digests(const json_t *launch, GError **error) {
    const char *path;
    json_t *pinned;
    json_object_foreach (json_at(launch, "sha256"), path, pinned) {
        g_autofree char *digest = file_sha256(path, error);
        if (!digest)
            return FALSE;
        if (g_strcmp0(digest, json_string_value(pinned)) != 0)
            return FAIL(error, "%s does not have its pinned digest", path);
    }
    return TRUE;
}

static gboolean check_launch(json_t *launch, GError **error) {
    json_t *command, *digests, *variables = NULL;
    const char *cwd = NULL;
    double deadline;
    json_error_t problem;
    if (json_unpack_ex(launch, &problem, JSON_STRICT, "{s:o, s:F, s:o, s?s, s?o}", "command",
                       &command, "deadline_sec", &deadline, "sha256", &digests, "cwd", &cwd, "env",
                       &variables) != 0)
        return FAIL(error, "%s", problem.text);
    g_auto(GStrv) words = json_to_strv(command);
    if (!words || !g_path_is_absolute(words[0]) || !json_object_get(digests, words[0]))
        return FAIL(error, "\"command\" must be a list of strings whose first is an absolute path "
                           "with a digest in \"sha256\"");
    if (!(deadline > 0 && deadline < 1e9) || (variables && !json_is_object(variables)))
        return FAIL(error, "\"deadline_sec\" must be positive, and \"env\" an object");
    return check_digests(launch, error);
}

json_t *scope_admit(const char *path, GError **error) {
    g_autoptr(json_t) scope = json_file_read(path, error);
    const char *state, *socket_path = NULL;
    json_t *launches;
    json_error_t problem;
    if (!scope)
        return NULL;
    if (json_unpack_ex(scope, &problem, JSON_STRICT, "{s:s, s?s, s:o}", "state_dir", &state,
                       "socket", &socket_path, "launches", &launches) != 0)
        return FAIL_NULL(error, "%s: %s", path, problem.text);
    if (json_array_size(launches) == 0)
        return FAIL_NULL(error, "%s: \"launches\" must list one or more launches", path);
    for (size_t i = 0; i < json_array_size(launches); i++)
        if (!check_launch(json_array_get(launches, i), error)) {
            g_prefix_error(error, "%s: launches[%zu]: ", path, i);
            return NULL;
        }
    g_autofree char *absolute = g_canonicalize_filename(path, NULL),
                    *base = g_path_get_dirname(absolute);
    g_autofree char *state_dir = g_canonicalize_filename(state, base);
    g_autofree char *listening = socket_path ? g_canonicalize_filename(socket_path, base)
                                             : g_build_filename(state_dir, "socket", NULL);
    json_object_set_new(scope, "state_dir", json_text(state_dir));
    json_object_set_new(scope, "socket", json_text(listening));
    return g_steal_pointer(&scope);
}

static gboolean admits(const json_t *launch, const json_t *message, GError **error) {
    double deadline = json_number_at(message, "deadline_sec");
    if (!(deadline > 0 && deadline <= json_number_at(launch, "deadline_sec")))
        return FAIL(error, "the deadline is not within the pinned %g s",
                    json_number_at(launch, "deadline_sec"));
    if (json_at(launch, "cwd") && !json_equal(json_at(launch, "cwd"), json_at(message, "cwd")))
        return FAIL(error, "the working folder is not the pinned one");
    const char *name;
    json_t *pinned;
    json_object_foreach (json_at(launch, "env"), name, pinned)
        if (g_strcmp0(json_string_value(pinned),
                      json_string_value(json_object_get(json_at(message, "env"), name))) != 0)
            return FAIL(error, "%s is not as pinned", name);
    return check_digests(launch, error);
}

static gboolean check_message(json_t *message, GError **error) {
    const char *name;
    json_t *value, *variables = json_at(message, "env");
    if (!json_is_object(variables) || !*json_text_at(message, "cwd"))
        return FAIL(error, "the request is not an object with command, cwd, env and deadline_sec");
    json_object_foreach (variables, name, value) {
        if (!json_is_string(value) || strchr(name, '='))
            return FAIL(error, "the request's environment is malformed");
        if ((g_str_equal(name, "LD_PRELOAD") || g_str_equal(name, "LD_AUDIT")) &&
            json_string_length(value) > 0)
            return FAIL(error, "%s is set", name);
    }
    return TRUE;
}

const json_t *scope_match(const json_t *scope, json_t *message, GError **error) {
    if (!check_message(message, error))
        return NULL;
    g_autoptr(GError) mismatch = NULL;
    size_t i;
    json_t *launch;
    json_array_foreach (json_at(scope, "launches"), i, launch) {
        if (!json_equal(json_at(launch, "command"), json_at(message, "command")))
            continue;
        g_clear_error(&mismatch);
        if (admits(launch, message, &mismatch))
            return launch;
    }
    return FAIL_NULL(error, "%s",
                     mismatch ? mismatch->message : "the command is not one of those admitted");
}
