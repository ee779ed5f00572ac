#include "gate/inputs.h"

#include "base/files.h"
#include "fixture/fixture.h"
#include "host/libraries.h"

void input_list_clear(input_list *self) {
    g_clear_pointer(&self->paths, g_ptr_array_unref);
}

/* Only what the fixture uses, since its folder may hold much else. */
static void add_fixture(const char *source, GPtrArray *paths) {
    gboolean is_folder = g_file_test(source, G_FILE_TEST_IS_DIR);
    g_ptr_array_add(paths, g_build_filename(source, is_folder ? "fixture.json" : NULL, NULL));
    fixture_references(source, paths, NULL);
}

static void add_pictures_in(const char *folder, GHashTable *stems, GPtrArray *paths) {
    g_auto(GStrv) names = file_list(folder, "", NULL);
    for (char **name = names; name && *name; name++) {
        if (!file_has_ending(*name, ".jpg") && !file_has_ending(*name, ".jpeg") &&
            !file_has_ending(*name, ".png"))
            continue;

        g_autofree char *stem = g_strndup(*name, (gsize)(strrchr(*name, '.') - *name));
        gboolean is_wanted = g_hash_table_contains(stems, stem);

        /* The frames of a batch are called NAME[0], NAME[1] and so on. */
        char *index = strrchr(stem, '[');
        if (index)
            *index = '\0';
        if (is_wanted || g_hash_table_contains(stems, stem))
            g_ptr_array_add(paths, g_build_filename(folder, *name, NULL));
    }
}

/* Those in `pictures` or, if that is NULL, beside the frames. */
static void add_pictures(const char *source, const char *pictures, GPtrArray *paths) {
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func(g_free);
    fixture_references(source, frames, NULL);

    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < frames->len; i++) {
        char *stem = g_path_get_basename(frames->pdata[i]), *dot = strrchr(stem, '.');
        if (dot)
            *dot = '\0';
        g_hash_table_add(stems, stem);
        g_hash_table_add(folders,
                         pictures ? g_strdup(pictures) : g_path_get_dirname(frames->pdata[i]));
    }

    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(folders), (GCompareFunc)strcmp);
    for (const GList *folder = sorted; folder; folder = folder->next)
        add_pictures_in(folder->data, stems, paths);
}

/* A provider or a program needs the libraries that it finds beside itself. */
static void add_file(const char *path, GPtrArray *paths) {
    g_ptr_array_add(paths, g_strdup(path));
    g_auto(GStrv) libraries = libraries_beside(path);
    for (char **library = libraries; *library; library++)
        g_ptr_array_add(paths, g_strdup(*library));
}

/* Any word of a scenario's file may be a path, as a command's arguments are. An absolute one is the
 * board's own. */
static void add_named_files(const char *base, const char *key, const json_t *value,
                            GPtrArray *paths) {
    for (size_t i = 0; i < json_array_size(value); i++)
        add_named_files(base, key, json_array_get(value, i), paths);

    const char *word = json_string_value(value);
    if (!word || g_path_is_absolute(word))
        return;

    g_autofree char *path = g_canonicalize_filename(word, base);
    if (g_str_equal(key, options_key(OPT_FIXTURE)))
        add_fixture(path, paths);
    else if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        add_file(path, paths);
}

static gboolean is_chosen(const command_request *request, const char *file, const json_t *how) {
    const options *given = &request->given;
    if (request->has_path_operands || given->given[OPT_FROM])
        return TRUE;
    if (!*request->operands)
        return options_flag(given, OPT_INCLUDE_LONG) || options_flag(given, OPT_FAILFAST_ONLY) ||
               !json_is_true(json_at(how, "long"));

    g_autofree char *id = g_strndup(file, strlen(file) - strlen(".json"));
    return g_strv_contains((const char *const *)request->operands, id);
}

void inputs_add_profile(input_list *self, const command_request *request, const char *folder) {
    g_ptr_array_add(self->paths, g_strdup(folder));

    g_autofree char *base = g_build_filename(folder, "scenarios", NULL);
    g_auto(GStrv) files = file_list(base, ".json", NULL);
    for (char **file = files; file && *file; file++) {
        g_autofree char *path = g_build_filename(base, *file, NULL);
        g_autoptr(json_t) how = json_file_read(path, NULL);
        if (!is_chosen(request, *file, how))
            continue;

        const char *key;
        json_t *value;
        json_object_foreach (how, key, value)
            add_named_files(base, key, value, self->paths);
        self->uses_shipped_frames |=
            !json_at(how, "command") && !json_at(how, options_key(OPT_FIXTURE));
    }
}

input_list inputs_of(const command_request *request, const GArray *paths) {
    input_list self = {.paths = g_ptr_array_new_with_free_func(g_free)};
    const named_path *pictures = named_path_find(paths, PATH_PICTURES);
    for (guint i = 0; i < paths->len; i++) {
        const named_path *next = &g_array_index(paths, named_path, i);
        if (next->use == PATH_INPUT || next->use == PATH_EDITED)
            add_file(next->absolute, self.paths);
        if (next->use == PATH_PROFILE)
            inputs_add_profile(&self, request, next->absolute);
        if (next->use == PATH_FIXTURE)
            add_fixture(next->absolute, self.paths);
        if (next->use == PATH_FIXTURE && request->given.given[OPT_DRAW])
            add_pictures(next->absolute, pictures ? pictures->absolute : NULL, self.paths);
    }
    return self;
}
