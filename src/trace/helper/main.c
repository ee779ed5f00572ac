#include "trace/helper/helper.h"

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 4 && g_str_equal(argv[1], "record")) {
        session_record(argv[2], g_ascii_strtoull(argv[3], NULL, 10), &error);
    } else if (argc == 3 && g_str_equal(argv[1], "read")) {
        g_autoptr(json_t) summary = ctf_summarise(argv[2], &error);
        if (summary)
            json_print(summary);
    } else {
        fputs("boxgate starts this program itself; see boxgate trace --help\n", stderr);
        return 2;
    }
    if (error)
        puts(error->message);
    return error != NULL;
}
