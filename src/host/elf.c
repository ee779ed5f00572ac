#include "host/elf.h"

#include "base/files.h"

#include <elf.h>

#define GLIBC_PREFIX "GLIBC_"

/* Copies, since a damaged file may put a record past its end or at an odd address. */
static gboolean read_at(GBytes *file, guint64 offset, void *record, gsize size) {
    const void *source = g_bytes_get_region(file, size, offset, 1);
    if (source)
        memcpy(record, source, size);
    return source != NULL;
}

static gboolean read_header(GBytes *file, Elf64_Ehdr *header) {
    return file && read_at(file, 0, header, sizeof *header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static gboolean read_section(GBytes *file, const Elf64_Ehdr *header, guint index,
                             Elf64_Shdr *section) {
    return index < header->e_shnum &&
           read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

static const char *string_at(GBytes *file, const Elf64_Shdr *strings, guint64 offset) {
    const char *table = g_bytes_get_region(file, 1, strings->sh_offset, strings->sh_size);
    if (!table || offset >= strings->sh_size || table[strings->sh_size - 1] != '\0')
        return NULL;
    return table + offset;
}

static void add_library(elf_needs *needs, const char *name) {
    if (!needs->libraries)
        needs->libraries = g_ptr_array_new_with_free_func(g_free);
    if (!g_ptr_array_find_with_equal_func(needs->libraries, name, g_str_equal, NULL))
        g_ptr_array_add(needs->libraries, g_strdup(name));
}

static void add_libraries(GBytes *file, const Elf64_Shdr *dynamic, const Elf64_Shdr *strings,
                          elf_needs *needs) {
    Elf64_Dyn entry;
    for (guint64 at = 0; at < dynamic->sh_size; at += sizeof entry) {
        if (!read_at(file, dynamic->sh_offset + at, &entry, sizeof entry))
            return;

        const char *text = string_at(file, strings, entry.d_un.d_val);
        if (text && entry.d_tag == DT_NEEDED)
            add_library(needs, text);
        if (text && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)) {
            g_free(needs->run_path);
            needs->run_path = g_strdup(text);
        }
    }
}

/* The versions that a file needs are among its dynamic strings, as "GLIBC_2.34". */
static void add_glibc(GBytes *file, const Elf64_Shdr *strings, elf_needs *needs) {
    const char *name;
    for (guint64 at = 0; (name = string_at(file, strings, at)); at += strlen(name) + 1) {
        if (!g_str_has_prefix(name, GLIBC_PREFIX "2."))
            continue;

        const char *version = name + strlen(GLIBC_PREFIX);
        if (!needs->glibc || strverscmp(version, needs->glibc) > 0) {
            g_free(needs->glibc);
            needs->glibc = g_strdup(version);
        }
    }
}

void elf_add_needs(const char *path, elf_needs *needs) {
    g_autoptr(GBytes) file = file_map(path, G_MAXSIZE, NULL);
    Elf64_Ehdr header;
    if (!read_header(file, &header))
        return;

    Elf64_Shdr section, strings;
    for (guint i = 0; read_section(file, &header, i, &section); i++) {
        if (section.sh_type == SHT_DYNAMIC &&
            read_section(file, &header, section.sh_link, &strings)) {
            add_libraries(file, &section, &strings, needs);
            add_glibc(file, &strings, needs);
        }
    }
}

void elf_needs_clear(elf_needs *self) {
    g_clear_pointer(&self->libraries, g_ptr_array_unref);
    g_free(self->glibc);
    g_free(self->run_path);
}

static gboolean has_string(GBytes *file, const Elf64_Shdr *strings, const char *wanted) {
    const char *name;
    for (guint64 at = 0; (name = string_at(file, strings, at)); at += strlen(name) + 1)
        if (g_str_has_suffix(name, wanted)) /* a linker lets strings share their ends */
            return TRUE;
    return FALSE;
}

static gboolean is_in_paths(char letter) {
    return g_ascii_isalnum(letter) || (letter && strchr("_+-./", letter));
}

static void add_names(GBytes *file, const Elf64_Shdr *constants, GStrvBuilder *found) {
    const char *const start = g_bytes_get_region(file, 1, constants->sh_offset, constants->sh_size);
    if (!start)
        return;

    const char *const end = start + constants->sh_size;
    for (const char *at = start; (at = memmem(at, (gsize)(end - at), ".so", strlen(".so")));) {
        const char *first = at;
        while (first > start && is_in_paths(first[-1]))
            first--;
        while (at < end && is_in_paths(*at))
            at++;

        g_autofree char *name = g_strndup(first, (gsize)(at - first));
        if (at < end && !*at && g_regex_match_simple("\\w\\.so[.0-9]*$", name, G_REGEX_RAW, 0))
            g_strv_builder_add(found, name);
    }
}

GStrv elf_libraries_named(const char *path) {
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GBytes) file = file_map(path, G_MAXSIZE, NULL);
    Elf64_Ehdr header;
    if (!read_header(file, &header))
        return g_strv_builder_end(found);

    gboolean opens = FALSE;
    Elf64_Shdr section, strings;
    for (guint i = 0; read_section(file, &header, i, &section); i++)
        if (section.sh_type == SHT_DYNSYM && read_section(file, &header, section.sh_link, &strings))
            opens = has_string(file, &strings, "dlopen");

    for (guint i = 0; opens && read_section(file, &header, i, &section); i++)
        if (section.sh_type == SHT_PROGBITS &&
            (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
            add_names(file, &section, found);
    return g_strv_builder_end(found);
}

/* A function may have several names, as "__usleep" and "usleep". The shortest is the familiar one.
 */
static const char *function_in(GBytes *file, const Elf64_Shdr *symbols, const Elf64_Shdr *strings,
                               guint64 address) {
    const char *shortest = NULL;
    Elf64_Sym symbol;
    for (guint64 at = 0;
         at < symbols->sh_size && read_at(file, symbols->sh_offset + at, &symbol, sizeof symbol);
         at += sizeof symbol) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
            address - symbol.st_value >= symbol.st_size)
            continue;

        const char *name = string_at(file, strings, symbol.st_name);
        if (name && (!shortest || strlen(name) < strlen(shortest)))
            shortest = name;
    }
    return shortest;
}

char *elf_function_at(const char *path, guint64 address) {
    g_autoptr(GBytes) file = file_map(path, G_MAXSIZE, NULL);
    Elf64_Ehdr header;
    if (!read_header(file, &header))
        return NULL;

    const char *name = NULL;
    Elf64_Shdr section, strings;
    for (guint i = 0; !name && read_section(file, &header, i, &section); i++)
        if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
            read_section(file, &header, section.sh_link, &strings))
            name = function_in(file, &section, &strings, address);
    return g_strdup(name);
}
