/* One attempt's folder: judging what is in it, and its digests. */
#ifndef BOXGATE_EVIDENCE_ATTEMPT_H
#define BOXGATE_EVIDENCE_ATTEMPT_H

#include "evidence/layout.h"
#include "verdict/verdict.h"

/* Reads the logs and samples with bounded memory, and judges them. */
verdict attempt_judge(const char *folder, const json_t *baseline, const json_t *asked,
                      const json_t *outcome);

/* Makes every file in the folder durable, and lists them all in SHA256SUMS. */
gboolean attempt_write_digests(const char *folder, GError **error);

/* Fails on a file that is changed, missing, or not listed although a verdict depends on it. */
gboolean attempt_check_digests(const char *folder, GError **error);

#endif
