#include "predictor/energy/tally.h"

#include "common/array.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_call_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("_#?:", name[length])))
        length++;
    return !name[length] && length > 0 && length <= ENERGY_LONGEST_CALL_NAME &&
           !isdigit((unsigned char)*name);
}

int energy_tally_add(struct energy_tally *tally, const char *name, uint64_t count)
{
    if (!is_call_name(name))
        return -EINVAL;
    if (count > (uint64_t)ENERGY_MOST - tally->total)
        return -ERANGE;
    size_t index = 0;
    while (index < tally->count && strcasecmp(tally->calls[index].name, name) != 0)
        index++;
    if (index == tally->count) {
        if (index == ENERGY_MOST_CALL_NAMES)
            return -E2BIG;
        if (ARRAY_RESERVE(tally->calls, tally->capacity, index + 1) < 0)
            return -ENOMEM;
        struct energy_call *call = &tally->calls[tally->count++];
        *call = (struct energy_call){.group = energy_group_of(name)};
        for (size_t i = 0; name[i]; i++)
            call->name[i] = (char)tolower((unsigned char)name[i]);
    }
    tally->calls[index].count += count;
    tally->total += count;
    return 0;
}

void energy_tally_group(const struct energy_tally *tally, struct energy_sample *sample)
{
    for (size_t i = 0; i < tally->count; i++)
        sample->amounts[tally->calls[i].group] += (double)tally->calls[i].count;
}

void energy_tally_clear(struct energy_tally *tally)
{
    free(tally->calls);
    *tally = (struct energy_tally){0};
}
