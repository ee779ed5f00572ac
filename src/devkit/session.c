#include "devkit/session.h"

#include "devkit/bootstrap.h"
#include "host/machine.h"

static gboolean open_bundle(session *self, const char *folder, const remote_command *command,
                            GError **error) {
    g_autoptr(GError) cause = NULL;
    g_clear_pointer(&self->bundle, bundle_free);
    self->bundle = bundle_open(folder, command, &cause);
    return self->bundle || FAIL_AS(error, DEVKIT_NO_BUNDLE, "%s", cause->message);
}

/* Digesting a bundle takes about as long as ssh takes to log in, so the likely one is digested
 * meanwhile. */
static gboolean open_likely_bundle(session *self, const remote_command *command, GError **error) {
    if (self->settings->bundle)
        return open_bundle(self, self->settings->bundle, command, error);

    g_autofree char *folder = bundle_find("aarch64");
    if (!folder)
        folder = bundle_find(host_architecture());
    if (folder)
        open_bundle(self, folder, command, NULL);
    return TRUE;
}

static gboolean choose_bundle(session *self, const char *architecture,
                              const remote_command *command, GError **error) {
    if (self->bundle && g_str_equal(self->bundle->architecture, architecture))
        return TRUE;

    if (self->settings->bundle) {
        const char *wrapper = command ? command->request->given.given[OPT_WRAPPER] : NULL;
        if (wrapper && g_shell_parse_argv(wrapper, NULL, &self->emulator, NULL))
            return TRUE;
        if (command)
            return FAIL_AS(error, DEVKIT_NO_BUNDLE, "%s is built for %s, and the board is %s",
                           self->settings->bundle, self->bundle->architecture, architecture);
    }

    g_autofree char *folder = bundle_find(architecture);
    if (!folder)
        return FAIL_AS(error, DEVKIT_NO_BUNDLE,
                       "there is no bundle for the board's architecture, %s; make one with "
                       "`tools/dev cross`, or give --bundle",
                       architecture);
    return open_bundle(self, folder, command, error);
}

static gboolean start_agent(session *self, GError **error) {
    g_autofree char *program = g_build_filename(self->bundle->folder, BUNDLE_AGENT, NULL);
    message *greeting =
        bootstrap_agent(self->board, program, self->settings->remote_dir, self->emulator, error);
    if (!greeting)
        return FALSE;
    if (message_split(greeting) != 2)
        return FAIL(error, "the board's agent did not say where it is");

    self->root = g_strdup(greeting->words[0]);
    const char *has = greeting->words[1], *needs = self->bundle->glibc;
    if (needs && strverscmp(needs, has) > 0)
        return FAIL_AS(error, DEVKIT_UNFIT,
                       "%s needs glibc %s, and the board has %s; build the bundle with `tools/dev "
                       "cross`, and give it --sysroot with the board's SDK if that is not enough",
                       self->bundle->folder, needs, has);
    return TRUE;
}

session *session_open(const board_settings *settings, GError **error) {
    g_autoptr(session) self = g_new0(session, 1);
    self->settings = settings;
    self->board = connection_open(&settings->address, error);
    return self->board ? g_steal_pointer(&self) : NULL;
}

gboolean session_start(session *self, const remote_command *command, GError **error) {
    if (!open_likely_bundle(self, command, error) ||
        (command && !tree_digest(command->inputs, error)))
        return FALSE;

    g_autofree char *architecture = bootstrap_architecture(self->board, error);
    return architecture && choose_bundle(self, architecture, command, error) &&
           start_agent(self, error);
}

void session_close(session *self) {
    g_clear_pointer(&self->board, connection_close);
    g_clear_pointer(&self->bundle, bundle_free);
    g_strfreev(self->emulator);
    g_free(self->root);
    g_free(self);
}

/* One user's runs from one workstation start alike, so that a fetch takes nobody else's. */
static char *run_prefix(void) {
    g_autofree char *who = g_strconcat(g_get_user_name(), "@", g_get_host_name(), NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, who, -1);
    return g_strdup_printf("%.12s-", digest);
}

char *session_name_run(void) {
    g_autofree char *prefix = run_prefix();
    return g_strdup_printf("runs/%s%" G_GINT64_FORMAT "-%08x", prefix, g_get_real_time(),
                           g_random_int());
}

GStrv session_list_runs(const session *self, GError **error) {
    g_autofree char *prefix = run_prefix();
    const message *listing =
        connection_ask(self->board, REQUEST_LIST, (const char *[]){prefix, NULL}, error);
    return listing ? g_strdupv(listing->words) : NULL;
}
