/* What no output may replace or spoil. */
#include "base/error.h"
#include "base/files.h"
#include "cli/cli.h"
#include "evidence/folder.h"
#include "gate/inputs.h"

#include <sys/stat.h>

/* The path without links, also of a file that is yet to be written. */
static char *real_path(const char *path) {
    char *real = realpath(path, NULL);
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (real || g_str_equal(parent, path))
        return real ? real : g_strdup(path);

    g_autofree char *real_parent = real_path(parent);
    return g_build_filename(real_parent, name, NULL);
}

static gboolean is_same_file(const char *real, const char *other) {
    struct stat first, second;
    if (stat(real, &first) == 0 && stat(other, &second) == 0)
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;

    g_autofree char *other_real = real_path(other);
    return g_str_equal(real, other_real);
}

/* By content, since `-o week*.zip` makes an output of a file that is named nowhere else. boxgate
 * writes none of these. */
static const char *kind_of_data(const char *path) {
    g_autoptr(GBytes) file = file_map(path, G_MAXSIZE, NULL);
    if (file && file_kind_of_archive(file))
        return "an archive";
    return file && file_has_mark(file, 0, "\223NUMPY") ? "an array" : NULL;
}

/* Whether it is among the run records or the attempts of any results folder. */
static gboolean is_inside_evidence(const char *real) {
    g_autofree char *parent = g_path_get_dirname(real), *name = g_path_get_basename(real);
    if (g_str_equal(parent, real))
        return FALSE;

    /* Other tools have a folder called runs too. */
    g_autofree char *attempts = g_build_filename(parent, ATTEMPTS_FOLDER, NULL);
    const gboolean is_named_so =
        g_str_equal(name, RUNS_FOLDER) || g_str_equal(name, ATTEMPTS_FOLDER);
    return (is_named_so && g_file_test(attempts, G_FILE_TEST_IS_DIR)) || is_inside_evidence(parent);
}

static gboolean is_result(const char *path) {
    g_autoptr(json_t) object = json_file_read(path, NULL);
    return object && result_is_meant(object);
}

/* A raw dump has no mark, but `--wire *.bin` makes an output of one that is as long as the input.
 */
static gboolean is_dump_like(const char *real, const char *input) {
    struct stat first, second;
    return file_has_ending(real, ".bin") && file_has_ending(input, ".bin") &&
           stat(real, &first) == 0 && stat(input, &second) == 0 && first.st_size == second.st_size;
}

/* What the file is, if it must be kept; else NULL. */
static const char *why_kept(const char *real, const GPtrArray *inputs) {
    for (guint i = 0; i < inputs->len; i++)
        if (is_same_file(real, inputs->pdata[i]))
            return "an input";
    for (guint i = 0; i < inputs->len; i++)
        if (is_dump_like(real, inputs->pdata[i]))
            return "another dump like the input";
    if (is_inside_evidence(real) || is_result(real))
        return "part of the results";
    return kind_of_data(real);
}

static gboolean is_file_output(const named_path *path) {
    return path->use == PATH_OUTPUT && !named_path_is_stream(path);
}

static gboolean check_output(const GArray *paths, guint index, const GPtrArray *inputs,
                             GError **error) {
    const named_path *output = &g_array_index(paths, named_path, index);
    const char *flag = option_specs[output->option].flag;
    g_autofree char *real = real_path(output->typed);
    const char *kept = why_kept(real, inputs);
    if (kept)
        return FAIL(error, "%s is %s, and is not replaced; give another --%s", output->typed, kept,
                    flag);

    for (guint i = 0; i < index; i++) {
        const named_path *other = &g_array_index(paths, named_path, i);
        if (is_file_output(other) && is_same_file(real, other->typed))
            return FAIL(error, "--%s and --%s are both %s; give each its own file",
                        option_specs[other->option].flag, flag, output->typed);
    }
    return TRUE;
}

/* A profile's files have the names of results. */
static gboolean check_edited(const named_path *folder, GError **error) {
    g_autofree char *attempts = g_build_filename(folder->typed, ATTEMPTS_FOLDER, NULL);
    g_autofree char *real = real_path(attempts);
    return !is_inside_evidence(real) ||
           FAIL(error, "%s holds results, which are not replaced; give another folder",
                folder->typed);
}

gboolean cli_guard_outputs(const command_request *request, GError **error) {
    g_autoptr(GArray) paths = command_request_paths(request);
    const named_path *edited = named_path_find(paths, PATH_EDITED);
    if (edited && !check_edited(edited, error))
        return FALSE;
    if (!named_path_find(paths, PATH_OUTPUT))
        return TRUE;

    g_auto(input_list) inputs = inputs_of(request, paths);
    for (guint i = 0; i < paths->len; i++)
        if (is_file_output(&g_array_index(paths, named_path, i)) &&
            !check_output(paths, i, inputs.paths, error))
            return FALSE;
    return TRUE;
}
