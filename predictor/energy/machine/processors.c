#include "predictor/energy/machine/processors.h"

#include "common/embed.h"
#include "common/text.h"

#include <fnmatch.h>
#include <string.h>

/* A line of "key watts" for each processor. */
EMBED(processor_tdps, "predictor/energy/machine/processors.txt");

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Leaves lower-case words, without what is in brackets or after "@" or ",". */
static void simplify(const char *name, char *words, size_t size)
{
    size_t length = 0;
    for (int depth = 0; *name && !strchr("@,", *name) && length + 1 < size; name++) {
        depth += *name == '(';
        if (depth > 0 || (unsigned char)*name > '~')
            words[length++] = ' ';
        else
            words[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
        depth -= *name == ')' && depth > 0;
    }
    words[length] = '\0';
}

struct processor_key processor_key(const char *name)
{
    struct processor_key key = {""};
    char words[2 * sizeof key.text], *rest;
    simplify(name, words, sizeof words);
    size_t length = 0;
    for (char *word = strtok_r(words, " ", &rest); word && !matches("@(with|w/)", word);
         word = strtok_r(NULL, " ", &rest)) {
        if (matches("@(intel|amd|cpu|apu|processor|gen|0|*[0-9]th|*-core?(s)|*ghz|?.[0-9]*)", word))
            continue;
        for (; *word && length + 1 < sizeof key.text; word++) {
            if (*word != '-')
                key.text[length++] = *word;
        }
    }
    return key;
}

double processor_tdp(const struct processor_key *key)
{
    char start[sizeof key->text + 2], number[16];
    int length = snprintf(start, sizeof start, "\n%s ", key->text);
    const char *line = strstr(processor_tdps, start);
    double watts;
    if (!line)
        return 0;
    snprintf(number, sizeof number, "%.*s", (int)strcspn(line + length, "\n"), line + length);
    return text_parse_double(number, &watts) == 0 ? watts : 0;
}

int processor_year(const struct processor_key *key)
{
    /* Model-labelled from the makers' numbering schemes. The first match counts. */
    static const struct {
        const char *pattern;
        int year;
    } years[] = {
        {"xeon@(platinum|gold|silver|bronze)?1*", 2017},
        {"xeon@(platinum|gold|silver|bronze)?2*", 2019},
        {"xeon@(platinum|gold|silver|bronze)?3*", 2021},
        {"xeon@(platinum|gold|silver|bronze)*", 2023},
        {"xeone[357]*v2", 2013},
        {"xeone[357]*v3", 2014},
        {"xeone[357]*v[456]", 2016},
        {"xeone[37][0-9][0-9][0-9][0-9]*", 2011},
        {"xeone5[0-9][0-9][0-9][0-9]*", 2012},
        {"xeone2[12]??*", 2019},
        {"xeone2???*", 2021},
        {"xeon?([elwx])@(56|36|[67]5)??", 2010},
        {"xeon?([elwx])@(55|3[45])??", 2009},
        {"xeon?([elwx])@(5[24]|3[13]|74)??", 2008},
        {"xeon?([elwx])@(5[13]|3[02]|7[23])??", 2007},
        {"xeon?(7[01]??*)", 2005},
        {"epyc7??1*", 2017},
        {"epyc7??2*", 2019},
        {"epyc7??3*", 2021},
        {"epyc*", 2023},
        {"opteron[46][23]??*", 2012},
        {"opteron[46]1??*", 2010},
        {"opteron?4??*", 2009},
        {"opteron?3??*", 2008},
        {"opteron*", 2006},
        {"corei?1[0-4]*", 2021},
        {"corei?[89][0-9][0-9][0-9]*", 2018},
        {"corei?[5-7][0-9][0-9][0-9]*", 2016},
        {"corei?4[0-9][0-9][0-9]*", 2013},
        {"corei?[23][0-9][0-9][0-9]*", 2012},
        {"@(corei|phenom|athlonii)*", 2010},
        {"core2*", 2008},
        {"@(pentium[4d]|athlon64)*", 2005},
    };
    for (size_t i = 0; i < ARRAY_SIZE(years); i++) {
        if (matches(years[i].pattern, key->text))
            return years[i].year;
    }
    return 0;
}

bool processor_is_for_servers(const struct processor_key *key)
{
    return matches("@(xeon|epyc|opteron)*", key->text);
}

const struct processor_generation *processor_generation(const struct platform *platform)
{
    /* Model-labelled. */
    static const struct processor_generation generations[] = {
        {PLATFORM_INTEL, 6, 0x1a, 0x1a, "Nehalem", 2009, 95, 4, 2},
        {PLATFORM_INTEL, 6, 0x2c, 0x2c, "Westmere", 2010, 95, 6, 2},
        {PLATFORM_INTEL, 6, 0x2d, 0x2d, "Sandy Bridge", 2012, 115, 8, 2},
        {PLATFORM_INTEL, 6, 0x3e, 0x3e, "Ivy Bridge", 2013, 115, 10, 2},
        {PLATFORM_INTEL, 6, 0x3f, 0x3f, "Haswell", 2014, 120, 12, 2},
        {PLATFORM_INTEL, 6, 0x4f, 0x4f, "Broadwell", 2016, 145, 18, 2},
        {PLATFORM_INTEL, 6, 0x55, 0x55, "Skylake or Cascade Lake", 2018, 205, 26, 2},
        {PLATFORM_INTEL, 6, 0x6a, 0x6a, "Ice Lake", 2021, 250, 36, 2},
        {PLATFORM_INTEL, 6, 0x8f, 0x8f, "Sapphire Rapids", 2023, 350, 56, 2},
        {PLATFORM_INTEL, 6, 0xcf, 0xcf, "Emerald Rapids", 2023, 350, 64, 2},
        {PLATFORM_INTEL, 6, 0xad, 0xad, "Granite Rapids", 2024, 500, 128, 2},
        {PLATFORM_AMD, 0x10, 0, 0xff, "K10", 2010, 115, 12, 1},
        {PLATFORM_AMD, 0x15, 0, 0xff, "Bulldozer", 2012, 115, 16, 1},
        {PLATFORM_AMD, 0x17, 0, 0x2f, "Zen", 2017, 180, 32, 2},
        {PLATFORM_AMD, 0x17, 0x30, 0xff, "Zen 2", 2019, 225, 64, 2},
        {PLATFORM_AMD, 0x19, 0, 0x0f, "Zen 3", 2021, 280, 64, 2},
        {PLATFORM_AMD, 0x19, 0x10, 0xff, "Zen 4", 2022, 360, 96, 2},
        {PLATFORM_AMD, 0x1a, 0, 0xff, "Zen 5", 2024, 500, 128, 2},
    };
    for (size_t i = 0; i < ARRAY_SIZE(generations); i++) {
        const struct processor_generation *generation = &generations[i];
        if (generation->vendor == platform->vendor && generation->family == platform->family &&
            platform->model >= generation->first_model && platform->model <= generation->last_model)
            return generation;
    }
    return NULL;
}
