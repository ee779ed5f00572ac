#include "devkit/bootstrap.h"

#include "base/files.h"

/* Starts each answer of the shell, to tell it from what login scripts print. */
#define MARK "boxgate-answers:"

/* The shell reads all of this before it runs any of it, and never returns to its input, so neither
 * a script that is cut short nor the agent's bytes can be taken for commands. It is given the
 * variables root, folder, size and timeout, and the wrapper as its arguments.
 *
 * dd does the reading because its blocks are exact everywhere. BusyBox's `head -c` reads past its
 * count, and some builds lack it. A read from a pipe may be short, hence the loop. */
static const char start_script[] =
    "agent=$folder/boxgate-agent part=$folder/partial-$$\n"
    "works() { cause=$(\"$@\" \"$agent\" --check 2>&1 < /dev/null)\n"
    "  case $cause in *'" AGENT_GREETING "') ;; *) return 1 ;; esac; }\n"
    "receive() {\n"
    "  mkdir -p \"$folder\" && true > \"$part\" || return\n"
    "  echo " MARK "send >&3\n"
    "  left=$size\n"
    "  while [ \"$left\" -gt 0 ]; do\n"
    "    said=$(dd bs=\"$left\" count=1 2>&1 >> \"$part\") || { echo \"$said\"; return 1; }\n"
    "    before=$left left=$((size - $(wc -c < \"$part\")))\n"
    "    [ \"$left\" -lt \"$before\" ] || return\n"
    "  done\n"
    "  chmod 755 \"$part\" && mv -f \"$part\" \"$agent\"\n"
    "}\n"
    "if ! works \"$@\"; then\n"
    "  { cause=$(receive 2>&1); } 3>&1 || { printf '" MARK "unwritable %s\\n' \"$cause\"; exit; }\n"
    "  works \"$@\" || { printf '" MARK "unfit %s\\n' \"$cause\"; exit; }\n"
    "fi\n"
    "echo " MARK "started\n"
    "exec \"$@\" \"$agent\" \"$root\" \"$timeout\"\n"
    "exit\n";

char *bootstrap_architecture(connection *board, GError **error) {
    static const char question[] = "echo \"" MARK "$(uname -m)\"\n";
    if (!connection_write(board, question, strlen(question), error))
        return NULL;
    return connection_read_line(board, MARK, error);
}

static void append_quoted(GString *script, const char *before, const char *text) {
    g_autofree char *quoted = g_shell_quote(text);
    g_string_append_printf(script, "%s%s", before, quoted);
}

/* The shell starts in the home folder. With ./ before it, no name is taken for an option. */
static char *root_for(const char *remote_dir) {
    if (g_path_is_absolute(remote_dir))
        return g_strdup(remote_dir);
    return g_strconcat("./", remote_dir + (g_str_has_prefix(remote_dir, "~/") ? 2 : 0), NULL);
}

static gboolean send_script(connection *board, GBytes *agent, const char *remote_dir,
                            char *const *wrapper, GError **error) {
    g_autofree char *root = root_for(remote_dir);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, agent);
    g_autofree char *folder = g_strdup_printf("%s/trees/agent-%.20s", root, digest);

    g_autoptr(GString) script = g_string_new("{ set --");
    for (char *const *word = wrapper; word && *word; word++)
        append_quoted(script, " ", *word);
    append_quoted(script, "\nroot=", root);
    append_quoted(script, "\nfolder=", folder);
    g_string_append_printf(script, "\nsize=%zu timeout=%d\n%s}\n", g_bytes_get_size(agent),
                           connection_address(board)->timeout_s * 1000, start_script);
    return connection_write(board, script->str, script->len, error);
}

/* The loader and the shell word these in their own ways, so the remedy goes by a phrase of each. */
static const char *remedy_for(const char *cause) {
    if (strstr(cause, "denied"))
        return "Its file system is mounted noexec: give another --remote-dir";
    if (strstr(cause, "GLIBC_"))
        return "Its glibc is too old: build the bundle with `tools/dev cross --sysroot` and the "
               "board's SDK";
    if (strstr(cause, "not found") || strstr(cause, "No such file"))
        return "The board has no loader for this program: boxgate needs glibc there";
    return "Check that the bundle is of this version of boxgate, and is built for this board";
}

static gboolean check_answer(const char *answer, const char *remote_dir, GError **error) {
    if (g_str_equal(answer, "started"))
        return TRUE;

    const char *space = strchr(answer, ' '), *cause = space ? space + 1 : answer;
    if (g_str_has_prefix(answer, "unfit"))
        return FAIL_AS(error, DEVKIT_UNFIT,
                       "programs in %s cannot be started on the board (%s). %s", remote_dir, cause,
                       remedy_for(cause));
    return FAIL(error, UNWRITABLE_MESSAGE, remote_dir, cause);
}

message *bootstrap_agent(connection *board, const char *program, const char *remote_dir,
                         char *const *wrapper, GError **error) {
    g_autoptr(GBytes) agent = file_map(program, G_MAXSIZE, error);
    if (!agent || !send_script(board, agent, remote_dir, wrapper, error))
        return NULL;

    g_autofree char *answer = connection_read_line(board, MARK, error);
    if (g_strcmp0(answer, "send") == 0) {
        /* If the shell gives up meanwhile, its answer says more than the failed write does. */
        connection_write(board, g_bytes_get_data(agent, NULL), g_bytes_get_size(agent), NULL);
        g_free(answer);
        answer = connection_read_line(board, MARK, error);
    }
    if (!answer || !check_answer(answer, remote_dir, error))
        return NULL;

    connection_keep_alive(board);
    return connection_expect(board, REPLY_DONE, error);
}
