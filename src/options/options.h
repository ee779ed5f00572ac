/* Decode and run options. One table (table.c) gives their flags, JSON keys, argv and help. */
#ifndef BOXGATE_OPTIONS_OPTIONS_H
#define BOXGATE_OPTIONS_OPTIONS_H

#include "base/json.h"
#include "options/table.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, options_clear)

/* Checks and stores a value. A relative path is taken from `base`, or from the working folder. */
gboolean options_set(options *self, option_id id, const char *text, const char *base,
                     GError **error);
/* Gives `self` each value of `weaker` that it lacks. */
void options_inherit(options *self, const options *weaker);

/* Gives each option of the groups that has no value its default, if it has one. */
void options_fill_defaults(options *self, option_groups groups);

/* The groups' flags, for a context's main group. Parsing stores into `self`, and leaves each path
 * as it was typed. */
GOptionGroup *options_flag_group(options *self, option_groups groups);
/* Makes such paths absolute, from --repo-root or else from the working folder. */
gboolean options_resolve_paths(options *self, GError **error);
/* Parses one string of flags, split as a shell would, and leaves each path as it was typed. */
gboolean options_read_line(options *self, option_groups groups, const char *line, GError **error);
/* The same with absolute paths. */
gboolean options_from_line(options *self, option_groups groups, const char *line, GError **error);
/* Appends `--flag=value` for each given option of the groups, in the table's order. */
void options_to_argv(const options *self, option_groups groups, GStrvBuilder *argv);

/* Fills an option that has no value from an environment variable, unless that is unset or empty. */
gboolean options_from_variable(options *self, option_id id, const char *variable, GError **error);
/* The same for each of Neat's variables that stands for an option of the groups. */
gboolean options_from_environment(options *self, option_groups groups, GError **error);
/* That variable's name, or NULL. */
const char *options_variable(option_id id);

/* The option's JSON key; never freed. */
const char *options_key(option_id id);
/* Reads the keys of `object`, which came from the file `path`; paths are relative to that file.
 * A key that is neither in the groups nor in the NULL-terminated `other_keys` is an error. */
gboolean options_from_json(options *self, option_groups groups, json_t *object,
                           const char *const *other_keys, const char *path, GError **error);
/* The given options of the groups as an object that options_from_json() reads back. */
json_t *options_to_json(const options *self, option_groups groups);

#endif
