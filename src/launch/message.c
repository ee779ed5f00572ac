#include "launch/message.h"

#include "base/error.h"

void run_message_clear(run_message *self) {
    g_strfreev(self->command);
    g_strfreev(self->environment);
    g_free(self->cwd);
}

static gboolean read_environment(run_message *self, json_t *variables, GError **error) {
    self->environment = g_new0(char *, json_object_size(variables) + 1);

    char **next = self->environment;
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        if (!json_is_text(value) || strchr(name, '='))
            return FAIL(error, "the request's environment is malformed");
        *next++ = g_strconcat(name, "=", json_string_value(value), NULL);
    }
    return TRUE;
}

static gboolean read_deadline(run_message *self, const json_t *value, GError **error) {
    if (json_is_null(value))
        self->deadline = DEADLINE_NONE;
    else if (g_strcmp0(json_string_value(value), "approved") == 0)
        self->deadline = DEADLINE_APPROVED;
    else if (json_to_double(value, &self->deadline_s) && self->deadline_s > 0)
        self->deadline = DEADLINE_SECONDS;
    else
        return FAIL(error, "the request's deadline is not a positive number, \"approved\" or null");
    return TRUE;
}

gboolean run_message_read(run_message *self, const json_t *document, GError **error) {
    json_t *variables = json_object_get(document, "env");
    self->command = json_to_strv(json_object_get(document, "command"));
    self->cwd = g_strdup(json_text_at(document, "cwd"));
    if (!self->command || !*self->cwd || !json_is_object(variables))
        return FAIL(error, "the request is not an object with command, cwd, env and deadline_sec");

    return read_environment(self, variables, error) &&
           read_deadline(self, json_object_get(document, "deadline_sec"), error);
}

json_t *run_message_write(const launch_request *request) {
    json_t *variables = json_object();
    for (char **entry = request->environment; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals)
            json_object_setn_new(variables, *entry, (size_t)(equals - *entry),
                                 json_text(equals + 1));
    }

    return json_pack("{s:o, s:o, s:o, s:f}", "command", json_from_strv(request->command), "cwd",
                     json_text(request->cwd), "env", variables, "deadline_sec",
                     request->deadline_s);
}
