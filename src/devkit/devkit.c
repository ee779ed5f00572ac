#include "devkit/devkit.h"

#include "base/error.h"
#include "base/files.h"
#include "devkit/transfer.h"
#include "host/machine.h"
#include "launch/launch.h"

static const char connect_script[] =
    "mkdir -p \"$1/files\" \"$1/trees\" \"$1/runs\" \"$1/work\" && cd \"$1\" "
    "&& : > \"probe.$$\" && rm \"probe.$$\" && uname -m && pwd";

/* A line on the link, or its end, stops the command, which then records that it was interrupted. */
static const char run_script[] =
    "run=$1; cd \"$2/work\" && mkdir \"$run\" && shift 2 && exec 3<&0 || exit 1\n"
    "env \"$@\" < /dev/null 3<&- & command=$!\n"
    "echo $command > \"$run/pid\"\n"
    "{ read -r line <&3; kill $command; } > /dev/null 2>&1 & watcher=$!\n"
    "wait $command; status=$?\n"
    "kill $watcher 2> /dev/null; wait $watcher 2> /dev/null; rm -f \"$run/pid\"; exit $status";

/* A run that has just lost its connection needs a moment to record that. */
static const char leftovers_script[] =
    "for run in \"$1\"*; do\n"
    "  [ -d \"$run\" ] || continue\n"
    "  for try in 1 2 3 4 5; do\n"
    "    kill -0 \"$(cat \"$run/pid\" 2> /dev/null)\" 2> /dev/null || { echo \"$run\"; continue 2; "
    "}; sleep 1\n"
    "  done\n"
    "  echo \"boxgate: $run is still running, and stays on the board\" >&2\n"
    "done";

gboolean board_connect(board *self, const board_address *address, const char *remote_dir,
                       GError **error) {
    self->link = link_open(address, error);
    if (!self->link)
        return FALSE;
    g_autofree char *folder =
        g_path_is_absolute(remote_dir)
            ? g_strdup(remote_dir)
            : g_strconcat("./", remote_dir + (g_str_has_prefix(remote_dir, "~/") ? 2 : 0), NULL);
    g_autofree char *answer = link_ask(self->link, connect_script, (const char *[]){folder, NULL});
    g_auto(GStrv) lines = g_strsplit(answer ? answer : "", "\n", 2);
    if (g_strv_length(lines) != 2)
        return FAIL(
            error,
            "%s cannot be written on the board: it is full or read-only; give another --remote-dir",
            remote_dir);
    self->architecture = g_strdup(lines[0]);
    self->root = g_strdup(lines[1]);
    return TRUE;
}

void board_clear(board *self) {
    g_clear_pointer(&self->link, link_close);
    g_free(self->architecture);
    g_free(self->root);
}

static const char *architecture_of(const char *bundle) {
    g_autofree char *program = g_build_filename(bundle, "bin/boxgate", NULL);
    return host_architecture_of(program);
}

char *board_choose_bundle(const board *self, const char *chosen, const errand *task,
                          GError **error) {
    const char *built_for = chosen ? architecture_of(chosen) : NULL;
    if (chosen && !built_for)
        return FAIL_NULL(error, "%s is not a bundle: give the unpacked folder that has bin/boxgate",
                         chosen);
    if (chosen && !g_str_equal(built_for, self->architecture) && !task->wrapper)
        return FAIL_NULL(error, "%s is built for %s, and the board is %s", chosen, built_for,
                         self->architecture);
    if (chosen)
        return g_strdup(chosen);
    /* Installed with this program, built beside its build tree, or this installation itself. */
    static const char *const places[] = {"lib/boxgate-bundles", "../bundles", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative =
            places[i] ? g_build_filename(places[i], self->architecture, NULL) : g_strdup(".");
        g_autofree char *bundle = file_installed(relative);
        if (g_strcmp0(architecture_of(bundle), self->architecture) == 0)
            return g_steal_pointer(&bundle);
    }
    return FAIL_NULL(error,
                     "there is no bundle for the board's architecture, %s; make one with "
                     "`tools/dev cross`, or give --bundle",
                     self->architecture);
}

static char *send_bundle(const board *self, const char *bundle, GError **error) {
    g_autoptr(json_t) tree = json_object();
    for (const char *const *part = (const char *[]){"bin/boxgate", "libexec/boxgate", "lib/boxgate",
                                                    "share/boxgate", NULL};
         *part; part++) {
        g_autofree char *local = g_build_filename(bundle, *part, NULL);
        tree_add(tree, *part, local);
    }
    return tree_send(self->link, self->root, tree, error);
}

/* Runs of one user on one workstation start alike, so that a fetch takes nobody else's. */
static char *runs_prefix(const board *self) {
    g_autofree char *who = g_strconcat(g_get_user_name(), "@", g_get_host_name(), NULL),
                    *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, who, -1);
    return g_strdup_printf("%s/runs/%.12s-", self->root, digest);
}

static void add_variables(GStrvBuilder *arguments) {
    for (int id = 0; id <= OPT_COUNT; id++) {
        const char *name = id < OPT_COUNT ? options_variable(id) : SUPERVISOR_SOCKET_VARIABLE,
                   *value = name ? g_getenv(name) : NULL;
        g_autofree char *setting = !value ? NULL
                                   : id == OPT_TRACE_DIR
                                       ? g_strconcat(options_variable(OPT_TRACE), "=1", NULL)
                                       : g_strconcat(name, "=", value, NULL);
        if (setting && (*value || id == OPT_COUNT))
            g_strv_builder_add(arguments, setting);
    }
}

typedef struct {
    GString *pending;
    const char *there[2], *here[2]; /* the board's folders, and what they are called here */
} relay;

static void relay_output(void *context, const char *data, gsize size) {
    relay *self = context;
    g_string_append_len(self->pending, data, (gssize)size);
    const char *end = memrchr(self->pending->str, '\n', self->pending->len);
    g_autoptr(GString) lines =
        g_string_new_len(self->pending->str, end ? end + 1 - self->pending->str : 0);
    g_string_erase(self->pending, 0, (gssize)lines->len);
    for (int i = 0; i < 2; i++)
        if (self->here[i])
            g_string_replace(lines, self->there[i], self->here[i], 0);
    fwrite(lines->str, 1, lines->len, stdout);
    fflush(stdout);
}

static int execute(const board *self, const char *run, const char *program, gboolean emulated,
                   const char *inputs, errand *task) {
    g_autofree char *results = g_build_filename(run, "results", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, run, self->root, NULL);
    add_variables(builder);
    /* `env` would take a path with = in it for a variable. */
    g_strv_builder_add_many(builder, "sh", "-c", "exec \"$@\"", "sh", NULL);
    g_auto(GStrv) wrapper = NULL;
    if (emulated && g_shell_parse_argv(task->wrapper, NULL, &wrapper, NULL))
        g_strv_builder_addv(builder, (const char **)wrapper);
    g_strv_builder_add(builder, program);
    errand_translate(task, inputs, results, builder);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autoptr(GString) pending = g_string_new("");
    relay output = {pending,
                    {results, inputs},
                    {task->json ? NULL : task->results_dir, task->json ? NULL : ""}};
    return link_run(self->link, run_script, (const char **)arguments,
                    &(link_streams){.output = relay_output, .context = &output, .stoppable = TRUE});
}

gboolean board_run(const board *self, const char *bundle, errand *task, int *exit_status,
                   GError **error) {
    g_autofree char *installed = send_bundle(self, bundle, error),
                    *inputs =
                        installed ? tree_send(self->link, self->root, task->inputs, error) : NULL;
    if (!inputs)
        return FALSE;
    g_autofree char *prefix = runs_prefix(self),
                    *run = g_strdup_printf("%s%" G_GINT64_FORMAT "-%08x", prefix, g_get_real_time(),
                                           g_random_int());
    g_autofree char *program = g_build_filename(installed, "bin/boxgate", NULL);
    int code = *exit_status =
        execute(self, run, program, !g_str_equal(architecture_of(bundle), self->architecture),
                inputs, task);
    retrieved total = {0};
    if (code < 0)
        return FAIL(error, "the command was cut off");
    if (!retrieve_results(self->link, run,
                          task->results_dir ? task->results_dir
                                            : option_specs[OPT_RESULTS_DIR].fallback,
                          &total, error))
        return FALSE;
    if (total.runs > 0)
        fprintf(stderr, "boxgate: the evidence is verified, and in %s\n", task->results_dir);
    if (code > 2 && code != 77)
        return FAIL(error,
                    "boxgate could not run on the board, or was killed there (status %d); a bundle "
                    "from `tools/dev cross` needs only glibc",
                    code);
    if (code != 1 && code != 2 && task->results_dir && task->measures &&
        (total.runs == 0 || total.worst == STATUS_FAIL))
        return FAIL(error, "the board reported no failure, but its evidence does not show a pass");
    return code != 0 || !task->profile_dir || !task->measures ||
           retrieve_profile(self->link, inputs, task, error);
}

gboolean board_fetch(const board *self, const char *results_dir, retrieved *total, GError **error) {
    g_autofree char *prefix = runs_prefix(self),
                    *listing =
                        link_ask(self->link, leftovers_script, (const char *[]){prefix, NULL});
    if (!listing)
        return FAIL(error, "the board's runs cannot be listed");
    g_auto(GStrv) runs = g_strsplit(listing, "\n", -1);
    g_autoptr(GError) first = NULL;
    for (char **run = runs; *run; run++)
        if (g_str_has_prefix(*run, prefix))
            retrieve_results(self->link, *run, results_dir, total, first ? NULL : &first);
    return !first || FAIL(error, "%s", first->message);
}
