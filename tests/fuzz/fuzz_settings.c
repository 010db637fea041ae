/* The settings parser, and every way to read a value. */
#include "common/log.h"
#include "common/settings.h"
#include "tests/fuzz/fuzz.h"
#include "wire/address.h"

#include <string.h>

static void read_every_way(const struct settings *settings, enum setting setting)
{
    const char *text = settings_get(settings, setting);
    if (!text)
        return;
    REQUIRE(text[0]);
    struct error error;
    double number = 1;
    int choice = 0;
    settings_get_bool(settings, setting, &(bool){false}, &error);
    settings_get_bytes(settings, setting, &(uint64_t){0}, &error);
    settings_get_number(settings, setting, 0.5, 100, &number, &error);
    settings_get_choice(settings, setting, log_level_names, &choice, &error);
    REQUIRE(number >= 0.5 && number <= 100 && choice >= 0 && choice <= LOG_LEVEL_DEBUG);
    struct address address;
    REQUIRE(address_parse(text, &address, &error) < 0 || (address.host[0] && address.port[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Half of the inputs start inside a value, which a fuzzer would take long to find. */
    const char *start = size % 2 ? "servers = " : "";
    AUTO_FREE char *text = calloc(strlen(start) + size + 1, 1);
    memcpy(stpcpy(text, start), data, size);

    log_set_level(LOG_LEVEL_OFF);
    struct settings *settings;
    struct error error = {""};
    REQUIRE(settings_parse("app", "config.ini", text, &settings, &error) == 0 || error.message[0]);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        read_every_way(settings, setting);
    settings_free(settings);
    return 0;
}
