#include "devkit/relay.h"

static void pass_on(relay *self, gsize size) {
    g_autoptr(GString) text = g_string_new_len(self->pending->str, (gssize)size);
    g_string_erase(self->pending, 0, (gssize)size);
    for (char *const *pair = self->paths; *pair; pair += 2)
        g_string_replace(text, pair[0], pair[1], 0);

    fwrite(text->str, 1, text->len, self->stream);
    fflush(self->stream);
}

/* Only whole lines are passed on, so that no path is cut in two. */
void relay_write(relay *self, const char *data, gsize size) {
    if (!self->pending)
        self->pending = g_string_new("");
    g_string_append_len(self->pending, data, (gssize)size);

    const char *end = memrchr(self->pending->str, '\n', self->pending->len);
    if (end)
        pass_on(self, (gsize)(end + 1 - self->pending->str));
}

void relay_clear(relay *self) {
    if (!self->pending)
        return;
    pass_on(self, self->pending->len);
    g_string_free(g_steal_pointer(&self->pending), TRUE);
}
