#include "devkit/errand.h"

#include "base/error.h"
#include "base/files.h"
#include "devkit/transfer.h"
#include "fixture/fixture.h"
#include "gate/scenario.h"

#define IS_ONE_OF(word, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, word)

/* The words are walked twice: to learn what to send, and then, with `tree` known, to rewrite them.
 */
typedef struct {
    errand *errand;
    const char *tree;
    GError **error;
} walk;

static void add_input(errand *self, const char *path) {
    tree_add(self->inputs, path + 1, path);
}

/* Only what the fixture uses, since its folder may hold much else. If it is invalid, the board says
 * so. */
static void add_fixture(errand *self, const char *path) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_file_test(path, G_FILE_TEST_IS_DIR)
                               ? g_build_filename(path, "fixture.json", NULL)
                               : g_strdup(path));
    fixture_references(path, paths, NULL);
    for (guint i = 0; i < paths->len; i++)
        add_input(self, paths->pdata[i]);
}

static void add_references(errand *self, const char *base, const char *key, const json_t *value) {
    for (size_t i = 0; i < MAX(json_array_size(value), 1); i++) {
        const char *word =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        g_autofree char *path =
            word && !g_path_is_absolute(word) ? g_canonicalize_filename(word, base) : NULL;
        if (path && (g_str_equal(key, "fixture") || g_file_test(path, G_FILE_TEST_IS_REGULAR)))
            (g_str_equal(key, "fixture") ? add_fixture : add_input)(self, path);
    }
}

static void add_profile(errand *self, const char *folder) {
    g_autofree char *base = g_build_filename(folder, "scenarios", NULL);
    g_auto(GStrv) names = file_list(base, ".json", NULL);
    add_input(self, folder);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(base, *name, NULL);
        g_autoptr(json_t) how = json_file_read(path, NULL);
        const char *key;
        json_t *value;
        json_object_foreach (how, key, value)
            add_references(self, base, key, value);
    }
}

/* An absolute path that is not here is taken to be the board's own. */
static char *send_path(const walk *w, const char *path, void (*add)(errand *, const char *)) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (!g_file_test(absolute, G_FILE_TEST_EXISTS))
        return g_path_is_absolute(path)
                   ? g_strdup(path)
                   : FAIL_NULL(w->error, "%s: no such file or folder here", path);
    if (!w->tree)
        add(w->errand, absolute);
    return g_strconcat(w->tree ? w->tree : "", absolute, NULL);
}

static void keep(char **place, const char *value) {
    g_free(*place);
    *place = g_strdup(value);
}

static char *translate_operand(const walk *w, const char *operand) {
    const char *command = w->errand->words[0];
    if (!g_str_equal(command, "baseline"))
        return IS_ONE_OF(command, "decode", "compare")
                   ? send_path(w, operand, g_str_equal(command, "decode") ? add_fixture : add_input)
                   : g_strdup(operand);
    /* The profile goes where it is in relation to the inputs, so its relative paths hold here too.
     */
    g_autofree char *absolute = g_canonicalize_filename(operand, NULL);
    keep(&w->errand->profile_dir, absolute);
    return g_strconcat(w->tree ? w->tree : "", absolute, NULL);
}

static gboolean translate_words(const walk *w, char *const *words, GStrvBuilder *out);

static char *translate_side(const walk *w, const char *line) {
    g_autofree char *command = g_strconcat("side ", line, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!g_shell_parse_argv(command, NULL, &words, w->error) ||
        !translate_words(w, words + 1, builder))
        return NULL;
    g_auto(GStrv) translated = g_strv_builder_end(builder);
    for (char **word = translated; *word; word++) {
        g_autofree char *plain = *word;
        *word = g_shell_quote(plain);
    }
    return g_strjoinv(" ", translated);
}

static char *translate_value(const walk *w, const char *flag, const char *value) {
    errand *self = w->errand;
    if (IS_ONE_OF(flag, "--wrapper", "--scenario"))
        keep(g_str_equal(flag, "--wrapper") ? &self->wrapper : &self->scenario_id, value);
    if (g_str_equal(flag, "--results-dir") || (g_str_equal(flag, "--from") && !self->results_dir))
        keep(&self->results_dir, value);
    if (IS_ONE_OF(flag, "--a", "--b"))
        return translate_side(w, value);
    if (IS_ONE_OF(flag, "--fixture", "--profile-dir"))
        return send_path(w, value, g_str_equal(flag, "--fixture") ? add_fixture : add_profile);
    return IS_ONE_OF(flag, "--provider", "--priors", "--labels", "--expected", "--from")
               ? send_path(w, value, add_input)
               : g_strdup(value);
}

static gboolean takes_value(const char *flag) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (g_str_equal(flag + 2, option_specs[id].flag))
            return option_specs[id].kind != OPTION_FLAG;
    return !IS_ONE_OF(flag, "--", "--json", "--force", "--headroom", "--help");
}

static gboolean translate_words(const walk *w, char *const *words, GStrvBuilder *out) {
    for (; *words; words++) {
        g_auto(GStrv) parts = g_strsplit(*words, "=", 2);
        gboolean is_flag = **words == '-', has_value = g_str_has_prefix(*words, "--") &&
                                                       takes_value(parts[0]) &&
                                                       (parts[1] || words[1]);
        g_autofree char *word = has_value
                                    ? translate_value(w, parts[0], parts[1] ? parts[1] : *++words)
                                : is_flag ? g_strdup(*words)
                                          : translate_operand(w, *words);
        if (!word)
            return FALSE;
        /* A trace comes back inside its attempt, and results go to a folder of this run's own. */
        if (has_value && g_str_equal(parts[0], "--trace-dir"))
            g_strv_builder_add(out, "--trace");
        else if (!has_value || !g_str_equal(parts[0], "--results-dir"))
            g_strv_builder_add_many(out, has_value ? parts[0] : word, has_value ? word : NULL,
                                    NULL);
    }
    return TRUE;
}

errand *errand_new(char *const *words, const char *results_dir, GError **error) {
    if (!IS_ONE_OF(words[0], "run", "diagnose", "bench", "doctor", "baseline", "compare", "decode"))
        return FAIL_NULL(
            error,
            "devkit runs run, diagnose, bench, doctor, baseline, compare or decode, not '%s'",
            words[0]);
    const char *const *all = (const char *const *)words;
    g_autoptr(errand) self = g_new(errand, 1);
    *self = (errand){.words = words,
                     .inputs = json_object(),
                     .scenario_id = g_strdup(CANONICAL_SCENARIO),
                     .json = g_strv_contains(all, "--json"),
                     .force = g_strv_contains(all, "--force"),
                     .measures = !g_strv_contains(all, "--help") && !g_strv_contains(all, "-h") &&
                                 !g_strv_contains(all, "--failfast-only")};
    gboolean has_results = IS_ONE_OF(words[0], "run", "diagnose");
    self->results_dir = has_results ? g_strdup(results_dir) : NULL;
    g_autoptr(GStrvBuilder) unused = g_strv_builder_new();
    if (!translate_words(&(walk){self, NULL, error}, words + 1, unused))
        return NULL;
    if (!self->results_dir && has_results)
        self->results_dir = g_strdup(option_specs[OPT_RESULTS_DIR].fallback);
    profile_order order = {
        .folder = self->profile_dir, .scenario_id = self->scenario_id, .force = self->force};
    return !self->profile_dir || author_check_target(&order, error) ? g_steal_pointer(&self) : NULL;
}

void errand_free(errand *self) {
    json_decref(self->inputs);
    g_free(self->results_dir);
    g_free(self->wrapper);
    g_free(self->profile_dir);
    g_free(self->scenario_id);
    g_free(self);
}

void errand_translate(errand *self, const char *tree, const char *results, GStrvBuilder *out) {
    g_strv_builder_add(out, self->words[0]);
    if (self->results_dir)
        g_strv_builder_add_many(out, "--results-dir", results, NULL);
    if (self->profile_dir && !self->force)
        g_strv_builder_add(out, "--force");
    translate_words(&(walk){self, tree, NULL}, self->words + 1, out);
}
