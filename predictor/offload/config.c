#include "predictor/offload/config.h"

#include "common/text.h"
#include "predictor/energy/machine/power_curve.h"
#include "predictor/offload/state.h"

#include <errno.h>
#include <string.h>

static int read_policy(const struct settings *settings, struct scheduler_config *config,
                       struct error *error)
{
    static const char *const names[] = {"auto", "paper", "local", "remote", "random", NULL};
    const char *text = settings_get(settings, SETTING_POLICY);
    if (!text)
        return 0;
    const char *colon = strchrnul(text, ':');
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)(colon - text), text);
    int policy = text_find_name(names, name);
    bool valid = policy == SCHEDULER_POLICY_RANDOM
                     ? *colon && text_parse_unsigned(colon + 1, &config->seed) == 0
                     : policy >= 0 && !*colon;
    if (!valid)
        return settings_reject(settings, SETTING_POLICY,
                               "auto, paper, local, remote or random:SEED", error);
    config->policy = (enum scheduler_policy)policy;
    return 0;
}

int scheduler_read_power(const struct settings *settings, struct power_profile *power,
                         struct error *error)
{
    struct platform platform;
    platform_read(settings_get(settings, SETTING_SYSFS), &platform);
    struct power_curve curve = power_curve_recognise(&platform);
    *power = power_profile_around(power_curve_at(&curve, 1).watts, power_curve_at(&curve, 0).watts);
    const char *path = settings_get(settings, SETTING_POWER_PROFILE);
    return path ? power_profile_load(path, power, error) : 0;
}

int scheduler_open(const struct settings *settings, const char *program,
                   struct scheduler **scheduler, struct error *error)
{
    static const char *const objectives[] = {"time", "energy", NULL};
    struct scheduler_config config = {.program = program,
                                      .record_path = settings_get(settings, SETTING_RECORD)};
    struct power_profile power;
    int saves_energy = 0;
    int result = read_policy(settings, &config, error);
    if (result == 0)
        result = settings_get_choice(settings, SETTING_OBJECTIVE, objectives, &saves_energy, error);
    if (result == 0 && saves_energy)
        result = scheduler_read_power(settings, &power, error);
    if (result < 0)
        return result;

    /* The paper's scheduler starts anew each time, and a test's should leave no trace. */
    bool remembers =
        config.policy != SCHEDULER_POLICY_PAPER && config.policy != SCHEDULER_POLICY_RANDOM;
    AUTO_FREE char *path = remembers ? state_path(program) : NULL;
    config.state_path = path;
    config.power = saves_energy ? &power : NULL;
    *scheduler = scheduler_create(&config);
    return *scheduler ? 0 : error_set(error, -ENOMEM, "out of memory for the scheduler");
}
