#include "predictor/offload/power.h"

#include "common/file.h"
#include "common/inifile.h"
#include "common/numeral.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>

#define MOST_BYTES (64 * KIB)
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

struct power_profile power_profile_around(double computing_watts, double waiting_watts)
{
    struct power_profile profile = power_profile_default;
    profile.sending += waiting_watts - profile.waiting;
    profile.receiving += waiting_watts - profile.waiting;
    profile.computing = computing_watts;
    profile.waiting = waiting_watts;
    return profile;
}

static const char *const keys[] = {"computing_watts",
                                   "waiting_watts",
                                   "sending_watts",
                                   "receiving_watts",
                                   "tail_watts",
                                   "tail_seconds",
                                   NULL};

static int read_pair(void *context, const struct inifile_pair *pair, struct error *error)
{
    struct power_profile *profile = context;
    double *const fields[] = {&profile->computing, &profile->waiting, &profile->sending,
                              &profile->receiving, &profile->tail,    &profile->tail_seconds};
    int index = text_find_name(keys, pair->name);
    if (index < 0)
        return error_set(error, -EINVAL,
                         "%s:%d: unknown key \"%s\"; a power profile has computing_watts, "
                         "waiting_watts, sending_watts, receiving_watts, tail_watts, tail_seconds",
                         pair->path, pair->line, pair->name);

    AUTO_FREE char *number = strndup(pair->value, strcspn(pair->value, "#"));
    double *value = fields[index];
    bool divides = value == &profile->computing;
    if (!number || numeral_parse_typed(number, value) < 0 || *value > LARGEST_VALUE ||
        *value < (divides ? 1 / LARGEST_VALUE : 0))
        return error_set(error, -EINVAL, "%s:%d: %s is \"%s\"; give a number %s", pair->path,
                         pair->line, pair->name, pair->value,
                         divides ? "above 0" : "that is 0 or more");
    return 0;
}

int power_profile_load(const char *path, struct power_profile *profile, struct error *error)
{
    AUTO_FREE char *text = NULL;
    struct power_profile changed = *profile;
    int result = file_read_text(path, MOST_BYTES, &text, error);
    if (result == 0)
        result = inifile_parse(path, text, read_pair, &changed, error);
    if (result == 0)
        *profile = changed;
    return result;
}

int power_profile_save(const char *path, double computing_watts, double waiting_watts,
                       const char *sensor)
{
    struct power_profile profile = power_profile_around(computing_watts, waiting_watts);
    AUTO_FREE char *text =
        text_format("format = 1\n"
                    "; Measured by %s, with every CPU busy and with none.\n"
                    "computing_watts = %.6g\n"
                    "waiting_watts = %.6g\n"
                    "; Not measured: waiting, plus round figures for Wi-Fi.\n"
                    "sending_watts = %.6g\n"
                    "receiving_watts = %.6g\n",
                    sensor, profile.computing, profile.waiting, profile.sending, profile.receiving);
    return text ? file_write_atomic(path, text, strlen(text), 0666) : -ENOMEM;
}
