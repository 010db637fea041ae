#include "predictor/offload/config.h"

#include "common/text.h"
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

int scheduler_open(const struct settings *settings, const char *program,
                   struct scheduler **scheduler, struct error *error)
{
    static const char *const objectives[] = {"time", "energy", NULL};
    struct scheduler_config config = {.program = program,
                                      .record_path = settings_get(settings, SETTING_RECORD)};
    struct power_profile power = power_profile_default;
    const char *profile_path = settings_get(settings, SETTING_POWER_PROFILE);
    int saves_energy = 0;
    int result = read_policy(settings, &config, error);
    if (result == 0)
        result = settings_get_choice(settings, SETTING_OBJECTIVE, objectives, &saves_energy, error);
    if (result == 0 && saves_energy && profile_path)
        result = power_profile_load(profile_path, &power, error);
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
