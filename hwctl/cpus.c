#include "hwctl/cpus.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

unsigned cpus_next(const cpu_set_t *set, unsigned cpu)
{
    /* A set is the kernel's bitmap, an array of longs, and is mostly empty. */
    const unsigned long *words = (const unsigned long *)set;
    const unsigned width = CHAR_BIT * sizeof *words;
    for (; cpu < CPU_SETSIZE; cpu += width - cpu % width) {
        unsigned long rest = words[cpu / width] >> (cpu % width);
        if (rest)
            return cpu + (unsigned)__builtin_ctzl(rest);
    }
    return CPU_SETSIZE;
}

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;
    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

bool cpus_within(const cpu_set_t *part, const cpu_set_t *whole)
{
    cpu_set_t both;
    CPU_AND(&both, part, whole);
    return CPU_EQUAL(&both, part);
}

/* Returns the number that `*text` starts with and steps over it, or a negative errno. */
static int take_cpu(const char **text)
{
    if (**text < '0' || **text > '9')
        return -EINVAL;
    char *end;
    unsigned long cpu = strtoul(*text, &end, 10);
    *text = end;
    return cpu < CPU_SETSIZE ? (int)cpu : -ERANGE;
}

int cpus_parse(const char *text, cpu_set_t *set)
{
    CPU_ZERO(set);
    while (*(text += strspn(text, SEPARATORS))) {
        int first = take_cpu(&text);
        if (first < 0)
            return first;
        int last = first;
        if (*text == '-') {
            text++;
            last = take_cpu(&text);
        }
        if (last < first)
            return last < 0 ? last : -EINVAL;
        for (int cpu = first; cpu <= last; cpu++)
            CPU_SET((unsigned)cpu, set);
    }
    return 0;
}

const char *cpus_format(const cpu_set_t *set, struct cpus_text *buffer)
{
    char *end = buffer->text;
    *end = '\0';
    for (unsigned first = cpus_next(set, 0); first < CPU_SETSIZE;) {
        unsigned last = first;
        while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, set))
            last++;
        end += sprintf(end, "%s%u", end == buffer->text ? "" : ",", first);
        if (last > first)
            end += sprintf(end, "-%u", last);
        first = cpus_next(set, last + 1);
    }
    return buffer->text;
}
