#include "launch/state.h"

#include "base/error.h"
#include "host/sysfs.h"
#include "launch/channel.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define STATE_FILE "state.json"
#define NEAT_PROCESS_FILE "supervisor.json"
#define NEAT_SEAL_FILE "fail-stop.json"
#define LINK_SUFFIX ".state"

void scope_state_clear(scope_state *self) {
    g_free(self->socket_path);
    g_free(self->owner.boot_id);
    g_free(self->owner.run_id);
    g_free(self->seal_reason);
    g_free(self->sealed_at);
}

const char *scope_state_name(const scope_state *self) {
    if (self->shut_down)
        return "shut_down";
    if (self->seal_reason)
        return "sealed";
    if (self->is_neats)
        return "open";
    return self->unretired ? "running" : "ready";
}

static json_t *owner_to_json(const run_owner *owner) {
    if (!owner->pid)
        return json_null();
    return json_pack("{s:i, s:I, s:o, s:o}", "pid", owner->pid, "start_ticks",
                     (json_int_t)owner->start_ticks, "boot_id", json_text(owner->boot_id), "run_id",
                     json_text(owner->run_id));
}

static json_t *seal_to_json(const scope_state *self) {
    if (!self->seal_reason)
        return json_null();
    return json_pack("{s:o, s:o}", "reason", json_text(self->seal_reason), "timestamp",
                     json_text(self->sealed_at));
}

json_t *scope_state_to_json(const scope_state *self) {
    if (self->is_neats)
        return json_pack("{s:i, s:s, s:i, s:o}", "schema", 1, "state", scope_state_name(self),
                         "pid", self->pid, "fail_stop", seal_to_json(self));
    return json_pack("{s:i, s:s, s:i, s:o, s:i, s:b, s:o, s:o}", "schema", 1, "state",
                     scope_state_name(self), "pid", self->pid, "socket",
                     json_text(self->socket_path), "runs", self->runs, "unretired", self->unretired,
                     "fail_stop", seal_to_json(self), "owner", owner_to_json(&self->owner));
}

gboolean scope_state_write(const scope_state *self, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, STATE_FILE, NULL);
    g_autoptr(json_t) document = scope_state_to_json(self);
    return json_file_write(path, document, error);
}

/* The server holds a lock on its folder for as long as it lives. */
static gboolean is_served(const char *folder) {
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FALSE;

    gboolean locked = flock(fd, LOCK_SH | LOCK_NB) != 0;
    close(fd);
    return locked;
}

static char *text_or_null(const json_t *document, const char *path) {
    return g_strdup(json_string_value(json_at(document, path)));
}

/* The second file seals the scope by being there, even if it cannot be read. */
static char *neats_seal_reason(const char *folder) {
    g_autofree char *path = g_build_filename(folder, NEAT_SEAL_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;

    g_autoptr(json_t) seal = json_file_read(path, NULL);
    const char *why = json_text_at(seal, "reason");
    return *why ? g_strdup(why) : g_strdup_printf("see %s", path);
}

static gboolean read_neats_state(scope_state *self, const char *folder) {
    g_autofree char *path = g_build_filename(folder, NEAT_PROCESS_FILE, NULL);
    g_autoptr(json_t) process = json_file_read(path, NULL);
    const GPid pid = (GPid)json_integer_value(json_at(process, "pid"));
    const gint64 started = host_read_process(pid, PROCESS_START_TICKS);

    *self = (scope_state){
        .is_neats = TRUE,
        .pid = pid,
        .seal_reason = neats_seal_reason(folder),
        .alive = started && started == json_integer_value(json_at(process, "start_ticks")),
    };
    return process || self->seal_reason;
}

gboolean scope_state_read(scope_state *self, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, STATE_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && read_neats_state(self, folder))
        return TRUE;

    g_autoptr(json_t) document = json_file_read(path, error);
    if (!document)
        return FALSE;

    *self = (scope_state){
        .pid = (GPid)json_integer_value(json_at(document, "pid")),
        .socket_path = g_strdup(json_text_at(document, "socket")),
        .runs = (guint)json_integer_value(json_at(document, "runs")),
        .owner = {.pid = (GPid)json_integer_value(json_at(document, "owner.pid")),
                  .start_ticks = json_integer_value(json_at(document, "owner.start_ticks")),
                  .boot_id = text_or_null(document, "owner.boot_id"),
                  .run_id = text_or_null(document, "owner.run_id")},
        .unretired = json_is_true(json_at(document, "unretired")),
        .seal_reason = text_or_null(document, "fail_stop.reason"),
        .sealed_at = text_or_null(document, "fail_stop.timestamp"),
        .shut_down = g_str_equal(json_text_at(document, "state"), "shut_down"),
        .alive = is_served(folder),
    };
    return TRUE;
}

char *scope_folder_of(const char *socket_path) {
    /* The path may itself be a link to the socket. */
    g_autofree char *resolved = realpath(socket_path, NULL);
    const char *real_path = resolved ? resolved : socket_path;

    g_autofree char *link = g_strconcat(real_path, LINK_SUFFIX, NULL);
    char *linked = g_file_read_link(link, NULL);
    return linked ? linked : g_path_get_dirname(real_path);
}

gboolean scope_link_folder(const char *socket_path, const char *folder, GError **error) {
    /* An earlier scope may have used the same socket. */
    g_autofree char *link = g_strconcat(socket_path, LINK_SUFFIX, NULL);
    if (g_file_test(link, G_FILE_TEST_IS_SYMLINK))
        unlink(link);

    g_autofree char *beside = g_path_get_dirname(socket_path);
    if (!g_str_equal(beside, folder) && symlink(folder, link) != 0)
        return FAIL_ERRNO(error, link);
    return TRUE;
}

gboolean scope_check_usable(const char *socket_path, GError **error) {
    if (!channel_is_listening(socket_path, error))
        return FAIL_IN(error, "no supervisor is listening");

    /* A server of boxgate's that has died left its state there, and the listener is another. */
    g_autofree char *folder = scope_folder_of(socket_path);
    g_auto(scope_state) state = {0};
    if (scope_state_read(&state, folder, NULL) && (state.alive || state.is_neats) &&
        state.seal_reason)
        return FAIL(error, "the scope is sealed: %s", state.seal_reason);
    return TRUE;
}
