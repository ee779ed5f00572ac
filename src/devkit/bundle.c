#include "devkit/bundle.h"

#include "base/files.h"
#include "gate/inputs.h"
#include "gate/scenario.h"
#include "host/elf.h"
#include "host/machine.h"

#define HELPERS "libexec/boxgate/"
#define LIBRARIES "lib/boxgate/"
#define DATA "share/boxgate"

/* The last two are opened at run time, so no program names them. */
static const char *const tracing_files[] = {
    HELPERS "tracepoints.so", HELPERS "boxgate-trace-recorder", HELPERS "boxgate-trace-reader",
    LIBRARIES "plugins/babeltrace-plugin-ctf.so", LIBRARIES "liblttng-ust-tracepoint.so.1"};

static const char *architecture_of(const char *folder) {
    g_autofree char *program = g_build_filename(folder, BUNDLE_PROGRAM, NULL);
    return host_architecture_of(program);
}

char *bundle_find(const char *architecture) {
    /* Installed with this program, built beside its build tree, or this installation itself. */
    g_autofree char *installed = g_build_filename("lib/boxgate-bundles", architecture, NULL);
    g_autofree char *built = g_build_filename("../bundles", architecture, NULL);
    for (const char *const *place = (const char *[]){installed, built, ".", NULL}; *place;
         place++) {
        g_autofree char *folder = file_installed(*place);
        if (g_strcmp0(architecture_of(folder), architecture) == 0)
            return g_steal_pointer(&folder);
    }
    return NULL;
}

static void add(bundle *self, const char *relative, elf_needs *needs) {
    g_autofree char *local = g_build_filename(self->folder, relative, NULL);
    tree_add(self->files, relative, local);
    if (needs)
        elf_add_needs(local, needs);
}

static gboolean may_trace(const remote_command *command) {
    const options *given = &command->request->given;
    return (command->needs & NEEDS_TRACING) || options_flag(given, OPT_TRACE) ||
           given->given[OPT_TRACE_DIR];
}

static void add_programs(bundle *self, const remote_command *command) {
    g_auto(elf_needs) needs = {0};
    add(self, BUNDLE_PROGRAM, &needs);
    if (command->needs & NEEDS_REPLAY)
        add(self, HELPERS "perf_" CANONICAL_SCENARIO "_test", &needs);
    if (command->needs & NEEDS_INSTRUMENTS)
        add(self, HELPERS "perf_" CANONICAL_SCENARIO "_instrumented", &needs);
    for (size_t i = 0; may_trace(command) && i < G_N_ELEMENTS(tracing_files); i++)
        add(self, tracing_files[i], &needs);

    /* The list grows as libraries name theirs. Those that the bundle lacks are the board's. */
    for (guint i = 0; needs.libraries && i < needs.libraries->len; i++) {
        g_autofree char *relative = g_strconcat(LIBRARIES, needs.libraries->pdata[i], NULL);
        add(self, relative, &needs);
    }
    self->glibc = g_steal_pointer(&needs.glibc);
}

/* The board chooses among the shipped profiles by its CPU, so each of them must work. Returns
 * whether a chosen scenario replays the default frames. */
static gboolean add_shipped_scenarios(bundle *self, const remote_command *command) {
    g_auto(input_list) inputs = {.paths = g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *profiles = g_build_filename(self->folder, DATA "/profiles", NULL);
    g_auto(GStrv) names = file_list(profiles, "", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *profile = g_build_filename(profiles, *name, NULL);
        inputs_add_profile(&inputs, command->request, profile);
    }

    const GPtrArray *paths = inputs.paths;
    for (guint i = 0; i < paths->len; i++)
        if (g_str_has_prefix(paths->pdata[i], self->folder))
            add(self, (char *)paths->pdata[i] + strlen(self->folder) + strlen("/"), NULL);
    return inputs.uses_shipped_frames;
}

static void add_data(bundle *self, const remote_command *command) {
    add(self, DATA "/profiles", NULL);
    if (!(command->needs & NEEDS_REPLAY))
        return;

    /* What a profile on the board will replay cannot be known here. */
    const options *given = &command->request->given;
    const gboolean selects_scenarios = command->results_dir && !given->given[OPT_FROM];
    gboolean uses_default_frames = TRUE;
    if (selects_scenarios && named_path_find(command->local, PATH_PROFILE))
        uses_default_frames = command->uses_shipped_frames;
    else if (selects_scenarios && !given->given[OPT_PROFILE_DIR])
        uses_default_frames = add_shipped_scenarios(self, command) || given->given[OPT_REPO_ROOT];

    if (uses_default_frames && !given->given[OPT_FIXTURE])
        add(self, DATA "/frames", NULL);
}

bundle *bundle_open(const char *folder, const remote_command *command, GError **error) {
    g_autoptr(bundle) self = g_new0(bundle, 1);
    self->folder = g_canonicalize_filename(folder, NULL);
    self->architecture = architecture_of(folder);
    self->files = tree_new();

    g_autofree char *agent = g_build_filename(folder, BUNDLE_AGENT, NULL);
    if (!self->architecture)
        return FAIL_NULL(error, "%s is not a bundle: give the unpacked folder that has %s", folder,
                         BUNDLE_PROGRAM);
    if (!g_file_test(agent, G_FILE_TEST_IS_REGULAR))
        return FAIL_NULL(error,
                         "%s is the bundle of an older boxgate: make it again with `tools/dev "
                         "cross`, or give the bundle of version %s",
                         folder, BOXGATE_VERSION);

    if (command) {
        add_programs(self, command);
        add_data(self, command);
    }
    return tree_digest(self->files, error) ? g_steal_pointer(&self) : NULL;
}

void bundle_free(bundle *self) {
    g_free(self->folder);
    tree_free(self->files);
    g_free(self->glibc);
    g_free(self);
}
