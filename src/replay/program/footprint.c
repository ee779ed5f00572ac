#include "replay/program/footprint.h"

#include "host/machine.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

/* Starts the kernel's record of the peak anew, from the present size. On a kernel without
 * clear_refs the loading's own peak stays in the record, which errs on the high side. */
static void restart_peak(void) {
    const int fd = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "5");
        close(fd);
    }
}

static double resident_kb(void) {
    g_autofree char *pages = NULL;
    if (!g_file_get_contents("/proc/self/statm", &pages, NULL, NULL) || !strchr(pages, ' '))
        return 0;
    return g_ascii_strtod(strchr(pages, ' '), NULL) * getpagesize() / 1024;
}

void footprint_before_loading(footprint *self) {
    self->before_loading_kb = resident_kb();
}

void footprint_after_loading(footprint *self) {
    /* The subject could otherwise reuse freed pages that are still resident, and not be charged. */
    malloc_trim(0);
    self->loaded_kb = MAX(0, resident_kb() - self->before_loading_kb);
    restart_peak();
}

double footprint_peak_kb(const footprint *self, gsize recorded_bytes) {
    return MAX(0, host_peak_rss_kb() - self->loaded_kb - (double)recorded_bytes / 1024);
}
