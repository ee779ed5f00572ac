/* Writing a profile for the user's own frames, options and decoder. */
#ifndef BOXGATE_GATE_AUTHOR_H
#define BOXGATE_GATE_AUTHOR_H

#include "options/options.h"
#include "records/limits.h"
#include "samples/samples.h"

typedef struct {
    const char *folder;
    const char *scenario_id; /* NULL: the profile's only one, or else one named after the recipe */
    int runs;                /* from which limits that are not given are measured */
    double margin_percent;   /* added to the worst of those runs */
    gboolean force;          /* replace the scenario's own files */
    /* A provider's output, to be kept in the profile as the scenario's `expected` file; or NULL. */
    const char *recorded;
} profile_request;

typedef struct {
    char *folder;   /* absolute */
    char *recorded; /* the absolute path of the recorded output, or NULL */
    int runs;
    gint64 samples; /* of the shortest run */
    double worst_p99_ms[SPAN_COMPONENTS];
    scenario_limits *limits;
} written_profile;

void written_profile_clear(written_profile *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(written_profile, written_profile_clear)

/* Fails if the scenario's files are there already, unless forced. It can tell that early only
 * if the name does not depend on the recipe. */
gboolean author_check_target(const profile_request *request, GError **error);

/* Runs the work, writes the profile, and fills a zeroed `written`. An existing profile.json is
 * kept. */
gboolean author_write(const profile_request *asked, const options *given, written_profile *written,
                      GError **error);

/* The last step of that: one scenario's files, in the absolute `folder`. */
gboolean author_write_files(const char *folder, const json_t *scenario_file,
                            const scenario_limits *limits, GError **error);

/* A limit as a person would write it. `rounding` is floor or ceil. */
double to_three_digits(double value, double (*rounding)(double));

#endif
