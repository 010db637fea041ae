#include "cli/pairing/keys.h"

#include "cli/command.h"
#include "cli/commands.h"
#include "common/file.h"
#include "common/json.h"
#include "wire/key.h"

#include <errno.h>

char *keys_path(const char *flag)
{
    char *path = flag ? file_absolute_path(flag) : key_file_of_server();
    if (!path)
        command_fail("there is no home folder for the keys; name a file with --key-file");
    return path;
}

static int print_json(const struct key_ring *ring)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ring->count; i++)
        json_array_append_new(list, json_pack("{so ss}", "name", json_text(ring->keys[i].name),
                                              "id", ring->keys[i].id));
    return command_print_json(stdout, json_pack("{so}", "keys", list));
}

int keys_main(int argc, char **argv)
{
    const char *key_file = NULL;
    bool json = false;
    const struct flag flags[] = {
        KEY_FILE_FLAG(&key_file),
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload keys",
        .description =
            "On the host: lists the public id and the name of each key that may connect.",
        .flags = flags,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    AUTO_FREE char *path = keys_path(key_file);
    if (!path)
        return STATUS_FAILED;

    AUTO_CLEAR_RING struct key_ring ring = {0};
    struct error error;
    int result = key_ring_add_file(&ring, path, &error);
    if (result < 0 && (result != -ENOENT || key_file))
        return command_fail("%s", error.message);
    if (json)
        return print_json(&ring);
    for (size_t i = 0; i < ring.count; i++)
        printf("%s  %s\n", ring.keys[i].id, ring.keys[i].name);
    if (ring.count == 0)
        fprintf(stderr, "eoffload: %s holds no key; add a client with eoffload invite\n", path);
    return STATUS_DONE;
}

/* Returns NULL after saying why. */
static const struct key *find_one(const struct key_ring *ring, const char *word, const char *path)
{
    const struct key *found = NULL;
    for (const struct key *key = ring->keys; key && key < ring->keys + ring->count; key++) {
        if (!key_is_called(key, word))
            continue;
        if (found) {
            command_fail("several keys are called \"%s\"; give an id from eoffload keys", word);
            return NULL;
        }
        found = key;
    }
    if (!found)
        command_fail("no key in %s is called \"%s\"; eoffload keys lists them", path, word);
    return found;
}

int revoke_main(int argc, char **argv)
{
    const char *key_file = NULL;
    const struct flag flags[] = {KEY_FILE_FLAG(&key_file), {0}};
    const struct options options = {
        .command = "eoffload revoke",
        .operands = "NAME",
        .description = "On the host: removes the key of that name or id. A running rpcd cuts its\n"
                       "clients off within a second or two.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    AUTO_FREE char *path = keys_path(key_file);
    if (!path)
        return STATUS_FAILED;

    AUTO_CLEAR_RING struct key_ring ring = {0};
    struct error error;
    if (key_ring_add_file(&ring, path, &error) < 0)
        return command_fail("%s", error.message);
    const struct key *key = find_one(&ring, argv[0], path);
    if (!key)
        return STATUS_FAILED;
    if (key_file_change(path, key->id, NULL, &error) < 0)
        return command_fail("%s", error.message);
    printf("Revoked %s\n", key->name);
    return STATUS_DONE;
}
