#include "predictor/offload/power.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define MOST_BYTES (64 * KIB)
#define FORMAT "1"
#define LARGEST_VALUE 1e6

const struct power_profile power_profile_flat = {1, 1, 1, 1, 0, 0};

const struct power_profile power_profile_default = {
    .computing = 4.0,
    .waiting = 1.5,
    .sending = 2.7,
    .receiving = 2.2,
    .tail = 0.5,
    .tail_seconds = 0.2,
};

struct reader {
    const char *path;
    struct power_profile profile;
    int result;
    struct error *error;
};

static int read_pair(struct reader *reader, const char *key, const char *text)
{
    static const char *const keys[] = {"computing_watts",
                                       "waiting_watts",
                                       "sending_watts",
                                       "receiving_watts",
                                       "tail_watts",
                                       "tail_seconds",
                                       NULL};
    struct power_profile *profile = &reader->profile;
    double *const fields[] = {&profile->computing, &profile->waiting, &profile->sending,
                              &profile->receiving, &profile->tail,    &profile->tail_seconds};
    if (text_same_name(key, "format"))
        return strcmp(text, FORMAT) == 0
                   ? 0
                   : error_set(reader->error, -EINVAL,
                               "power profile \"%s\": format \"%s\" is not " FORMAT
                               "; upgrade eoffload",
                               reader->path, text);
    int index = text_find_name(keys, key);
    if (index < 0)
        return error_set(reader->error, -EINVAL,
                         "power profile \"%s\": unknown key \"%s\"; the keys are computing_watts, "
                         "waiting_watts, sending_watts, receiving_watts, tail_watts, tail_seconds",
                         reader->path, key);

    char number[32];
    snprintf(number, sizeof number, "%.*s", (int)strcspn(text, "#"), text);
    char *comma = strchr(number, ',');
    if (comma)
        *comma = '.';
    bool divides = fields[index] == &profile->computing;
    if (text_parse_double(text_trim(number), fields[index]) < 0 || *fields[index] > LARGEST_VALUE ||
        *fields[index] < (divides ? 1 / LARGEST_VALUE : 0))
        return error_set(reader->error, -EINVAL, "power profile \"%s\": %s is \"%s\"; give a %s",
                         reader->path, key, text,
                         divides ? "number above 0" : "number that is 0 or more");
    return 0;
}

static int take_pair(void *argument, UNUSED const char *section, const char *key, const char *text)
{
    struct reader *reader = argument;
    if (reader->result == 0)
        reader->result = read_pair(reader, key, text);
    return 1;
}

/* inih takes an indented line for a continuation, and does not know a lone CR as a line's end. */
static void tidy_lines(char *text)
{
    char *tidy = text;
    for (const char *next = text; *next; next++) {
        bool at_start = tidy == text || tidy[-1] == '\n';
        if (*next == '\r' && next[1] != '\n')
            *tidy++ = '\n';
        else if (!at_start || (*next != ' ' && *next != '\t'))
            *tidy++ = *next;
    }
    *tidy = '\0';
}

int power_profile_load(const char *path, struct power_profile *profile, struct error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int result = file_read(path, MOST_BYTES, &text, &size);
    if (result == 0)
        result = text_to_utf8(&text, &size);
    if (result < 0)
        return error_set(error, result, "cannot read power profile \"%s\": %s", path,
                         result == -EILSEQ ? "it is not text" : strerror(-result));
    tidy_lines(text);
    struct reader reader = {path, *profile, 0, error};
    int line = ini_parse_string(text, take_pair, &reader);
    if (reader.result < 0)
        return reader.result;
    if (line != 0)
        return error_set(error, -EINVAL, "power profile \"%s\": line %d is not KEY = VALUE", path,
                         line);
    *profile = reader.profile;
    return 0;
}
