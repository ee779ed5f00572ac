#include "replay/program/instruments.h"

void instruments_attach(G_GNUC_UNUSED replay_hooks *hooks) {}

void instruments_start(G_GNUC_UNUSED const replay *measured) {}

void instruments_stop(G_GNUC_UNUSED const replay *measured) {}

gsize instruments_size(void) {
    return 0;
}

gboolean instruments_report(G_GNUC_UNUSED const replay *measured, G_GNUC_UNUSED json_t *metrics,
                            G_GNUC_UNUSED const char *folder, G_GNUC_UNUSED GError **error) {
    return TRUE;
}

gboolean instruments_take_stacks(void) {
    return FALSE;
}

gboolean instruments_save_stacks(G_GNUC_UNUSED const replay *played,
                                 G_GNUC_UNUSED const samples *rows,
                                 G_GNUC_UNUSED const char *folder, G_GNUC_UNUSED GError **error) {
    return TRUE;
}
