/* Keywords, by the table of the command's options. */
#include "python/native.h"

#include <stdlib.h>
#include <string.h>

static bool is_keyword_of(const char *keyword, const char *flag) {
    while (*flag && *keyword == (*flag == '-' ? '_' : *flag))
        keyword++, flag++;
    return !*keyword && !*flag;
}

/* These say how the command is to read its files, or what it does with the boxes. */
static bool is_for_the_command(option_id id) {
    return option_specs[id].kind == OPTION_PATH || option_specs[id].role == ROLE_SUBJECT ||
           id == OPT_DTYPE || id == OPT_STORAGE || id == OPT_TILE || id == OPT_CELL_ALIGN ||
           id == OPT_SCORE_TOLERANCE || id == OPT_PIXEL_TOLERANCE;
}

/* The items of a list have commas between them. */
static bool store(options *self, const char *keyword, const char *text) {
    option_id id = 0;
    while (id < OPT_COUNT && !is_keyword_of(keyword, option_specs[id].flag))
        id++;
    if (id == OPT_COUNT || option_specs[id].group != OPTIONS_DECODE)
        return RAISE(PyExc_TypeError, "Decoder() got an unexpected keyword argument '%s'", keyword);
    if (is_for_the_command(id))
        return RAISE(PyExc_TypeError,
                     "'%s' is an option of the command alone; a Decoder reads arrays as "
                     "they are",
                     keyword);

    if (id == OPT_RECIPE && strcmp(text, "none") == 0)
        return RAISE(PyExc_ValueError, "recipe: 'none' is for a decoder of your own");

    char *value = strdup(text);
    if (!value)
        return RAISE_NO_MEMORY();
    for (char *at = value; option_specs[id].kind == OPTION_SIZES && (at = strchr(at, ','));)
        *at = 'x';

    bg_error error;
    const bool stored = options_store(self, id, value, &error) == BG_OK;
    free(value);
    return stored || RAISE(PyExc_ValueError, "%s: %s", keyword, error.message);
}

static bool store_all(options *self, PyObject *keywords) {
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &key, &value);) {
        const char *keyword, *text;
        if (!PyArg_Parse(key, "s", &keyword) || !PyArg_Parse(value, "s", &text) ||
            !store(self, keyword, text))
            return false;
    }
    return true;
}

static void settings_free(PyObject *capsule) {
    settings *self = PyCapsule_GetPointer(capsule, SETTINGS_CAPSULE);
    options_clear(&self->given);
    free(self);
}

static void configure(settings *self, const char *priors, size_t size) {
    self->config = bg_config_default();
    options_configure(&self->given, &self->config);
    self->config.spelling = BG_SPELL_KEYWORDS;
    self->config.skip_candidates = true;
    if (size > 0) {
        self->config.priors = memcpy(self->priors, priors, size);
        self->config.prior_count = (uint32_t)(size / (4 * sizeof(float)));
    }

    double sides[4] = {0};
    options_numbers(&self->given, OPT_IMAGE_SIZE, sides);
    self->image_width = (uint32_t)sides[0];
    self->image_height = (uint32_t)sides[1];
}

PyObject *native_configure(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *keywords;
    const char *priors;
    Py_ssize_t size;
    int at_prototype;
    if (!PyArg_ParseTuple(arguments, "O!y#p", &PyDict_Type, &keywords, &priors, &size,
                          &at_prototype))
        return NULL;

    settings *self = calloc(1, sizeof *self + (size_t)size);
    PyObject *capsule = self ? PyCapsule_New(self, SETTINGS_CAPSULE, settings_free) : NULL;
    if (!capsule) {
        free(self);
        return PyErr_NoMemory();
    }
    if (!store_all(&self->given, keywords)) {
        Py_DECREF(capsule);
        return NULL;
    }

    self->mask_grid = at_prototype ? BG_AT_PROTOTYPE : BG_AT_SOURCE;
    configure(self, priors, (size_t)size);
    return capsule;
}
