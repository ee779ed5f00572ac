#include "replay/program/functions.h"

#include "host/elf.h"

#include <dlfcn.h>
#include <link.h>

typedef char *demangler(const char *mangled, char *buffer, size_t *length, int *status);

struct function_names {
    GHashTable *known;                        /* named_function, by address */
    const struct link_map *program, *subject; /* the same file, unless there is a provider */
    demangler *demangle;                      /* NULL unless the C++ library is loaded */
};

/* NULL for code that is in no file, such as a just-in-time compiler's. */
static const struct link_map *file_of(const void *address) {
    Dl_info info;
    void *file = NULL;
    return dladdr1(address, &info, &file, RTLD_DL_LINKMAP) ? file : NULL;
}

static void named_function_free(gpointer data) {
    g_free(((named_function *)data)->name);
    g_free(data);
}

function_names *function_names_new(const bg_provider *provider) {
    void *cxx = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    const struct link_map *program = file_of(file_of);
    function_names *self = g_new(function_names, 1);
    *self = (function_names){.known = g_hash_table_new_full(NULL, NULL, NULL, named_function_free),
                             .program = program,
                             .subject = provider ? file_of(provider->decode) : program,
                             .demangle = cxx ? (demangler *)dlsym(cxx, "__cxa_demangle") : NULL};
    return self;
}

void function_names_free(function_names *self) {
    g_hash_table_unref(self->known);
    g_free(self);
}

/* Without what a C++ name has around it: its namespace if that has no name, the arguments of its
 * templates, its parameters and its type. With those, std::sort's helper fills six lines. */
static char *bare_name(const char *demangled) {
    static const char *const trimmings[] = {
        "\\(anonymous namespace\\)::", "(?<!operator|operator<)(<(?:[^<>]++|(?1))*>)",
        "(?<!operator)(\\((?:[^()]++|(?1))*\\))( const)?", "^.*(?<!operator) (?=.)"};
    char *name = g_utf8_make_valid(demangled, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(trimmings); i++) {
        g_autoptr(GRegex) trimming = g_regex_new(trimmings[i], 0, 0, NULL);
        char *shorter = g_regex_replace_literal(trimming, name, -1, 0, "", 0, NULL);
        if (shorter) {
            g_free(name);
            name = shorter;
        }
    }
    return name;
}

/* As its author wrote it: without the ".cold" or ".isra.0" of a compiler's copy, and demangled. */
static char *readable(const function_names *self, char *symbol) {
    *strchrnul(symbol, '.') = '\0';
    g_autofree char *demangled = self->demangle && g_str_has_prefix(symbol, "_Z")
                                     ? self->demangle(symbol, NULL, NULL, NULL)
                                     : NULL;
    return demangled ? bare_name(demangled) : g_utf8_make_valid(symbol, -1);
}

static char *name_in(const function_names *self, const struct link_map *file, code_place place) {
    const gboolean is_program = file == self->program;
    g_autofree char *symbol =
        elf_function_at(is_program ? "/proc/self/exe" : file->l_name, place.address - file->l_addr);
    if (symbol)
        return readable(self, symbol);

    g_autofree char *base = g_filename_display_basename(is_program ? "boxgate" : file->l_name);
    const uintptr_t start = place.start ? place.start : place.address;
    return g_strdup_printf("%s+%#" G_GSIZE_MODIFIER "x", base, start - file->l_addr);
}

/* The program and the kernel's vDSO have names that are not paths. */
static gboolean is_the_systems(const struct link_map *file) {
    return !strchr(file->l_name, '/') || g_str_has_prefix(file->l_name, "/lib") ||
           g_str_has_prefix(file->l_name, "/usr/lib");
}

const named_function *function_at(function_names *self, code_place place) {
    void *address = (void *)place.address;
    named_function *found = g_hash_table_lookup(self->known, address);
    if (found)
        return found;

    const struct link_map *file = file_of(address);
    found = g_new(named_function, 1);
    found->name = file ? name_in(self, file, place) : g_strdup("?");

    /* The C++ library's templates are compiled into the file that uses them. */
    found->is_subjects = file && (file == self->subject || !is_the_systems(file)) &&
                         !g_str_has_prefix(found->name, "std::") &&
                         !g_str_has_prefix(found->name, "__gnu_cxx::");
    g_hash_table_insert(self->known, address, found);
    return found;
}
