/* The local files that a fixture or a profile refers to, so that they travel with it. Each call
 * adds absolute paths to `paths`. What is invalid is left for the board's boxgate to report. */
#ifndef BOXGATE_DEVKIT_REFERENCES_H
#define BOXGATE_DEVKIT_REFERENCES_H

#include <glib.h>

/* Only what the fixture uses, since its folder may hold much else. */
void references_of_fixture(const char *source, GPtrArray *paths);

/* The photographs that `decode --draw` would use: those in `pictures` or, if that is NULL, beside
 * the frames. */
void references_to_pictures(const char *source, const char *pictures, GPtrArray *paths);

typedef struct {
    char *const *names; /* NULL-terminated; if there are none, the standard scenarios */
    gboolean include_long;
} scenario_choice;

/* The profile's folder, and what its chosen scenarios name. Returns whether one of those replays
 * the shipped frames. */
gboolean references_of_profile(const char *folder, const scenario_choice *choice, GPtrArray *paths);

#endif
