/* The files of a profile that are in Neat's format. */
#ifndef BOXGATE_VERDICT_BASELINE_H
#define BOXGATE_VERDICT_BASELINE_H

#include "base/json.h"
#include "records/limits.h"

/* Each returns the checked document. */
json_t *profile_json_read(const char *path, GError **error);
json_t *baseline_read(const char *path, const char *scenario_id, GError **error);

gboolean baseline_check(json_t *baseline, const char *scenario_id, GError **error);

/* The baseline in one spelling, whatever the order and spacing of its file, and that text's
 * SHA-256. */
char *baseline_text(const json_t *baseline);
char *baseline_digest(const json_t *baseline);

#endif
