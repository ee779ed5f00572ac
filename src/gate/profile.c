#include "gate/profile.h"

#include "base/error.h"
#include "base/files.h"
#include "fixture/storage.h"
#include "host/machine.h"

#define NEATS_PROFILE "tests/perf/baselines/v2/modalix_default"

/* Neat's scenarios in running order, and their programs where those are not perf_<id>_test. */
static const struct {
    const char *id, *program;
} neat_scenarios[] = {
    {"runtime_session_sync_rgb", "perf_runtime_graph_sync_rgb_test"},
    {"runtime_session_async_rgb", "perf_runtime_graph_async_rgb_test"},
    {"runtime_graph_fanout", NULL},
    {"runtime_graph_join_bundle", NULL},
    {"runtime_codec_mjpeg_decode", NULL},
    {"runtime_codec_h264_decode", NULL},
    {"runtime_codec_h265_decode", NULL},
    {"runtime_model_archive_load", NULL},
    {"yolox_seg_pose_payload_decode_representative",
     "perf_yolox_seg_pose_payload_representative_test"},
    {"yolox_seg_pose_payload_decode_heavy", "perf_yolox_seg_pose_payload_heavy_test"},
    {CANONICAL_SCENARIO, NULL},
};

typedef struct {
    char *folder, *programs;
    profile_identity identity;
    GError *problem; /* why there is no identity */
} profile;

static void profile_clear(profile *self) {
    g_free(self->folder);
    g_free(self->programs);
    profile_identity_clear(&self->identity);
    g_clear_error(&self->problem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(profile, profile_clear)

static size_t neat_position(const char *id) {
    size_t position = 0;
    while (position < G_N_ELEMENTS(neat_scenarios) && !g_str_equal(id, neat_scenarios[position].id))
        position++;
    return position;
}

static char *neat_program(const profile *self, const char *id) {
    size_t position = neat_position(id);
    if (position < G_N_ELEMENTS(neat_scenarios) && neat_scenarios[position].program)
        return g_build_filename(self->programs, neat_scenarios[position].program, NULL);
    return g_strdup_printf("%s/perf_%s_test", self->programs, id);
}

gboolean profile_is_chosen(const options *given) {
    return given->given[OPT_PROFILE] || given->given[OPT_PROFILE_DIR] ||
           given->given[OPT_REPO_ROOT];
}

static gboolean runs_neats_programs(const options *given) {
    return given->given[OPT_REPO_ROOT] || given->given[OPT_BUILD_DIR] ||
           given->given[OPT_PREBUILT_TESTS_DIR];
}

gboolean profile_lacks_root(const options *given) {
    return runs_neats_programs(given) && !given->given[OPT_REPO_ROOT] &&
           !given->given[OPT_PROFILE_DIR];
}

gboolean profile_find_root(options *given, GError **error) {
    if (given->given[OPT_PROFILE] &&
        (given->given[OPT_BUILD_DIR] || given->given[OPT_PREBUILT_TESTS_DIR]))
        return FAIL(error, "a shipped --profile measures boxgate's own decoder, and not Neat's "
                           "programs; leave it out, and Neat's profile under --repo-root applies");
    if (!profile_lacks_root(given))
        return TRUE;
    if (!g_file_test(NEATS_PROFILE, G_FILE_TEST_IS_DIR))
        return FAIL(error, "Neat's programs need Neat's profile, and there is no " NEATS_PROFILE
                           " here; give --repo-root with the checkout");
    return options_set(given, OPT_REPO_ROOT, ".", NULL, error);
}

char *profile_build_dir(const options *given) {
    return g_canonicalize_filename(options_text(given, OPT_BUILD_DIR), given->given[OPT_REPO_ROOT]);
}

char *profile_programs_dir(const options *given) {
    if (given->given[OPT_PREBUILT_TESTS_DIR])
        return g_strdup(given->given[OPT_PREBUILT_TESTS_DIR]);

    g_autofree char *build = profile_build_dir(given);
    return g_build_filename(build, "tests", NULL);
}

static char *shipped_profile(const char *name, GError **error) {
    g_autofree char *shipped = file_installed("share/boxgate/profiles");
    g_auto(GStrv) names = file_list(shipped, "", error);
    if (!names)
        return NULL;
    if (g_strv_contains((const char *const *)names, name))
        return g_build_filename(shipped, name, NULL);

    g_autofree char *known = g_strjoinv(", ", names);
    return FAIL_NULL(error, "there is no shipped profile '%s'; use %s, or --profile-dir", name,
                     known);
}

static char *profile_folder(const options *given, GError **error) {
    const char *name = given->given[OPT_PROFILE], *folder = given->given[OPT_PROFILE_DIR];
    if (name && folder)
        return FAIL_NULL(error, "give --profile or --profile-dir, not both");
    if (folder)
        return g_strdup(folder);
    if (name)
        return shipped_profile(name, error);
    if (given->given[OPT_REPO_ROOT])
        return g_build_filename(given->given[OPT_REPO_ROOT], NEATS_PROFILE, NULL);
    return shipped_profile(host_is_cortex_a65() ? "modalix_default" : "host", error);
}

/* A word is a path if it says so with ./ or ../, or names a file beside the scenario's own. */
static void resolve_paths(GStrv command, const char *base) {
    for (char **word = command; *word; word++) {
        g_autofree char *beside = g_canonicalize_filename(*word, base);
        gboolean is_path = g_str_has_prefix(*word, "./") || g_str_has_prefix(*word, "../") ||
                           (word == command && strchr(*word, '/'));
        if (!g_path_is_absolute(*word) &&
            (is_path || g_file_test(beside, G_FILE_TEST_IS_REGULAR))) {
            g_free(*word);
            *word = g_steal_pointer(&beside);
        }
    }
}

static gboolean read_scenario_file(scenario *self, const char *path, GError **error) {
    static const char *const own_keys[] = {"command", "long", "may_skip", "recording", NULL};
    g_autoptr(json_t) file = json_file_read(path, error);
    if (!file)
        return FALSE;

    json_t *command = json_at(file, "command");
    self->is_for_recordings = !command && json_is_true(json_at(file, "recording"));
    const option_groups groups = self->is_for_recordings ? OPTIONS_RECORDING : SCENARIO_GROUPS;
    if (!options_from_json(&self->work, command ? 0 : groups, file, own_keys, path, error))
        return FALSE;
    if (json_unpack(file, "{s?b, s?b}", "long", &self->is_long, "may_skip", &self->may_skip) != 0)
        return FAIL(error, "%s: \"long\" and \"may_skip\" are true or false", path);
    if (self->work.given[OPT_ITERATIONS])
        return FAIL(error, "%s: \"iterations\" belongs in the baseline", path);

    storage_keep_stored_default(&self->work);
    if (!command)
        return TRUE;

    self->program = json_to_strv(command);
    if (!self->program)
        return FAIL(error, "%s: \"command\" must be a list of one or more strings", path);
    g_autofree char *base = g_path_get_dirname(path);
    resolve_paths(self->program, base);
    return TRUE;
}

static void refuse_for(scenario *self, const GError *error, gboolean is_about_limits) {
    gboolean missing = is_about_limits && g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    scenario_refuse(self, missing ? HARNESS_BASELINE_MISSING : HARNESS_SCHEMA_INVALID,
                    STEP_PREFLIGHT, error->message);

    /* Limits that could not be applied are not the attempt's. */
    g_clear_pointer(&self->limits, limits_unref);
}

static scenario *read_scenario(const profile *from, const char *id) {
    scenario *self = scenario_new(id);
    self->profile_dir = g_strdup(from->folder);
    self->profile.id = g_strdup(from->identity.id);
    self->profile.board_class = g_strdup(from->identity.board_class);

    g_autoptr(GError) bad_baseline = NULL, bad_file = NULL;
    g_autofree char *baseline = g_strdup_printf("%s/%s.json", from->folder, id);
    self->limits = limits_read(baseline, id, &bad_baseline);

    g_autofree char *file = g_strdup_printf("%s/scenarios/%s.json", from->folder, id);
    if (g_file_test(file, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
        read_scenario_file(self, file, &bad_file);
    } else {
        self->program = g_new0(char *, 2);
        self->program[0] = neat_program(from, id);
        self->is_neat_program = TRUE;
        self->is_long = self->may_skip = g_str_equal(id, CANONICAL_SCENARIO);
    }

    if (from->problem)
        refuse_for(self, from->problem, TRUE);
    else if (bad_baseline)
        refuse_for(self, bad_baseline, TRUE);
    else if (bad_file)
        refuse_for(self, bad_file, FALSE);
    return self;
}

static void add_stems(profile *self, const char *folder, GHashTable *ids) {
    g_auto(GStrv) names = file_list(folder, ".json", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *stem = g_strndup(*name, strlen(*name) - strlen(".json")),
                        *shown = g_strescape(*name, NULL);
        if (scenario_id_is_valid(stem))
            g_hash_table_add(ids, g_steal_pointer(&stem));
        else if (!g_str_equal(stem, "profile") && !self->problem)
            (void)FAIL(&self->problem, "%s/%s: this cannot be a scenario's name; rename the file",
                       folder, shown);
    }
}

static int running_order(gconstpointer a, gconstpointer b) {
    size_t first = neat_position(a), second = neat_position(b);
    return first != second ? (first > second) - (first < second) : strcmp(a, b);
}

/* Those with a baseline, a scenario file, or one of Neat's programs. */
static GHashTable *known_ids(profile *self) {
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *scenario_files = g_build_filename(self->folder, "scenarios", NULL);
    add_stems(self, self->folder, ids);
    add_stems(self, scenario_files, ids);

    for (size_t i = 0; i < G_N_ELEMENTS(neat_scenarios); i++) {
        g_autofree char *program = neat_program(self, neat_scenarios[i].id);
        if (g_file_test(program, G_FILE_TEST_EXISTS))
            g_hash_table_add(ids, g_strdup(neat_scenarios[i].id));
    }
    return ids;
}

static void add_standard(const profile *self, GHashTable *ids, gboolean with_long,
                         GPtrArray *chosen) {
    g_autoptr(GList) ordered = g_list_sort(g_hash_table_get_keys(ids), running_order);
    for (const GList *id = ordered; id; id = id->next) {
        g_autoptr(scenario) next = read_scenario(self, id->data);
        if ((with_long || !next->is_long) && !next->is_for_recordings)
            g_ptr_array_add(chosen, g_steal_pointer(&next));
    }
}

static GStrv absent_from(GHashTable *ids, gboolean with_long) {
    g_autoptr(GStrvBuilder) absent = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(neat_scenarios); i++) {
        const char *id = neat_scenarios[i].id;
        if (!g_hash_table_contains(ids, id) && (with_long || !g_str_equal(id, CANONICAL_SCENARIO)))
            g_strv_builder_add(absent, id);
    }

    g_auto(GStrv) names = g_strv_builder_end(absent);
    return *names ? g_steal_pointer(&names) : NULL;
}

static gboolean refuse_name(const profile *self, GHashTable *ids, const char *name,
                            GError **error) {
    g_autoptr(GList) ordered = g_list_sort(g_hash_table_get_keys(ids), running_order);
    g_autoptr(GString) known = g_string_new(ordered ? "" : " none");
    for (const GList *id = ordered; id; id = id->next)
        g_string_append_printf(known, "%s %s", id->prev ? "," : "", (const char *)id->data);
    return FAIL(error, "%s has no scenario '%s'; it has%s", self->folder, name, known->str);
}

static gboolean add_named(const profile *self, GHashTable *ids, const options *given,
                          char *const *names, GPtrArray *chosen, GError **error) {
    for (char *const *name = names; *name; name++) {
        if (!scenario_id_is_valid(*name))
            return FAIL(error, "'%s' cannot be a scenario's name", *name);

        /* A mistyped name must leave no failure behind, as no run could ever clear it. */
        g_autofree char *program = neat_program(self, *name);
        gboolean is_neats =
            g_file_test(program, G_FILE_TEST_EXISTS) ||
            (runs_neats_programs(given) && neat_position(*name) < G_N_ELEMENTS(neat_scenarios));
        if (!self->problem && !is_neats && !g_hash_table_contains(ids, *name))
            return refuse_name(self, ids, *name, error);

        if (!g_strv_contains((const char *const *)name + 1, *name))
            g_ptr_array_add(chosen, read_scenario(self, *name));
    }
    return TRUE;
}

static gboolean profile_open(profile *self, const options *given, GError **error) {
    *self =
        (profile){.folder = profile_folder(given, error), .programs = profile_programs_dir(given)};
    if (!self->folder)
        return FALSE;

    g_autofree char *identity = g_build_filename(self->folder, "profile.json", NULL);
    profile_identity_read(&self->identity, identity, &self->problem);
    return TRUE;
}

GPtrArray *profile_recorded_scenarios(const options *given) {
    GPtrArray *found = g_ptr_array_new_with_free_func(scenario_free);
    g_auto(profile) self = {0};
    if (!profile_open(&self, given, NULL))
        return found;

    g_autoptr(GHashTable) ids = known_ids(&self);
    g_autoptr(GList) ordered = g_list_sort(g_hash_table_get_keys(ids), running_order);
    for (const GList *id = ordered; id; id = id->next) {
        g_autoptr(scenario) next = read_scenario(&self, id->data);
        if (next->is_for_recordings)
            g_ptr_array_add(found, g_steal_pointer(&next));
    }
    return found;
}

GPtrArray *profile_select(const options *given, char *const *names, profile_findings *findings,
                          GError **error) {
    g_auto(profile) self = {0};
    if (!profile_open(&self, given, error))
        return NULL;
    g_autoptr(GHashTable) ids = known_ids(&self);

    const gboolean with_long =
        options_flag(given, OPT_INCLUDE_LONG) || options_flag(given, OPT_FAILFAST_ONLY);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(scenario_free);
    if (!*names)
        add_standard(&self, ids, with_long, chosen);
    else if (!add_named(&self, ids, given, names, chosen, error))
        return NULL;

    /* An unreadable profile must leave a failure behind, even if it names no scenario. */
    const gboolean names_none = chosen->len == 0;
    if (names_none && self.problem)
        g_ptr_array_add(chosen, read_scenario(&self, CANONICAL_SCENARIO));
    else if (names_none)
        return FAIL_NULL(error,
                         "%s has no scenario to run; name one, give --include-long, or use "
                         "`boxgate judge` if its limits are for recordings",
                         self.folder);

    if (findings) {
        findings->names_none = names_none;
        findings->unreadable = self.problem != NULL;
        findings->not_run =
            !*names && runs_neats_programs(given) ? absent_from(ids, with_long) : NULL;
    }
    return g_steal_pointer(&chosen);
}
