/* Messages name options between two marks, and the caller's spelling replaces those on the way out.
 */
#include "kernels/fail.h"

#include <string.h>

static void append_value(char *text, size_t size, const char *value, int length) {
    const char *times = memchr(value, 'x', (size_t)length);
    const bool is_number = (*value >= '0' && *value <= '9') || *value == 'W';
    if (is_number && times)
        bg_append(text, size, "=(%.*s, %.*s)", (int)(times - value), value,
                  (int)(value + length - times - 1), times + 1);
    else if (is_number && memchr(value, ',', (size_t)length))
        bg_append(text, size, "=[%.*s]", length, value);
    else if (is_number)
        bg_append(text, size, "=%.*s", length, value);
    else
        bg_append(text, size, "=\"%.*s\"", length, value);
}

static void append_keyword(char *text, size_t size, const char *option, size_t length) {
    size_t name = 0;
    for (; name < length && option[name] != ' '; name++)
        bg_append(text, size, "%c", option[name] == '-' ? '_' : option[name]);

    if (name + 1 < length)
        append_value(text, size, option + name + 1, (int)(length - name - 1));
    else if (strncmp(option, "as-given", length) == 0)
        bg_append(text, size, "=True");
}

bg_status bg_respell(bg_status status, const bg_config *config, bg_error *error) {
    if (status == BG_OK || !error)
        return status;

    const bool as_flags = config->spelling == BG_SPELL_FLAGS;
    char text[sizeof error->message] = "";
    for (const char *at = error->message; *at;) {
        const size_t plain = strcspn(at, BG_OPTION_START);
        bg_append(text, sizeof text, "%.*s", (int)plain, at);
        at += plain;
        if (!*at)
            break;

        const size_t length = strcspn(++at, BG_OPTION_END);
        if (as_flags)
            bg_append(text, sizeof text, "--%.*s", (int)length, at);
        else
            append_keyword(text, sizeof text, at, length);
        at += length + (at[length] != '\0');
        if (*at == *BG_OPTION_START)
            bg_append(text, sizeof text, as_flags ? " " : ", ");
    }
    memcpy(error->message, text, sizeof text);
    return status;
}
