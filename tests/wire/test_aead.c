#include "common/random.h"
#include "tests/unit.h"
#include "wire/aead.h"
#include "wire/intel_gcm.h"

#include <sys/wait.h>

#define LONGEST 16385

struct message {
    uint8_t nonce[AEAD_NONCE_SIZE];
    uint8_t header[5];
    uint8_t tag[AEAD_TAG_SIZE];
    uint8_t body[LONGEST];
};

static const uint8_t key[16] = "sixteen key byte";

/* In two parts, as a record's content and its type are. */
static void transform(struct aead *aead, const struct message *message, uint8_t *output,
                      const uint8_t *input, size_t size)
{
    assert_true(aead_begin(aead, message->nonce, message->header, sizeof message->header));
    assert_true(aead_transform(aead, output, input, size - 1));
    assert_true(aead_transform(aead, output + size - 1, input + size - 1, 1));
}

static bool opens(struct aead *opener, const struct message *message, uint8_t *text, size_t size)
{
    transform(opener, message, text, message->body, size);
    return aead_end_opening(opener, message->tag);
}

static void exchange(enum aead_kind sealing, enum aead_kind opening)
{
    struct aead *sealer = aead_create(sealing, key, true),
                *opener = aead_create(opening, key, false);
    static struct message message;
    static uint8_t text[LONGEST], opened[LONGEST];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)random_next(&seed);

    /* Every size up to several of the widest strides, and then the longest records. */
    for (size_t size = 1; size <= LONGEST; size += size == 2400 ? LONGEST - 2500 : 1) {
        memcpy(message.nonce, text + size % 100, sizeof message.nonce);
        transform(sealer, &message, message.body, text, size);
        assert_true(aead_end_sealing(sealer, message.tag));
        assert_true(opens(opener, &message, opened, size));
        assert_memory_equal(opened, text, size);

        size_t spoiled = (size_t)(random_next(&seed) % (offsetof(struct message, body) + size));
        ((uint8_t *)&message)[spoiled] ^= (uint8_t)(1 << size % 8);
        assert_false(opens(opener, &message, opened, size));
    }
    aead_free(sealer);
    aead_free(opener);
}

TEST(openssl_opens_what_the_fastest_seals)
{
    exchange(AEAD_FASTEST_AES_128_GCM, AEAD_AES_128_GCM);
}

TEST(the_fastest_opens_what_openssl_seals)
{
    exchange(AEAD_AES_128_GCM, AEAD_FASTEST_AES_128_GCM);
}

#if HAVE_INTEL_GCM
TEST(intels_library_is_used_wherever_the_processor_has_aes)
{
    assert_int_equal(intel_gcm_is_available(), __builtin_cpu_supports("aes") != 0);
}

/* Runs this program again, as on an older processor. */
static void repeat_without(const char *features)
{
    char tunables[64];
    snprintf(tunables, sizeof tunables, "glibc.cpu.hwcaps=%s", features);
    pid_t child = fork();
    if (child == 0) {
        setenv("GLIBC_TUNABLES", tunables, 1);
        execl("/proc/self/exe", "test_aead", NULL);
        _exit(127);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(its_narrower_versions_agree_with_openssl_too)
{
    if (getenv("GLIBC_TUNABLES"))
        return;
    repeat_without("-AVX512F");
    repeat_without("-AVX512F,-AVX2");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
#if HAVE_INTEL_GCM
        cmocka_unit_test(intels_library_is_used_wherever_the_processor_has_aes),
        cmocka_unit_test(its_narrower_versions_agree_with_openssl_too),
#endif
        cmocka_unit_test(openssl_opens_what_the_fastest_seals),
        cmocka_unit_test(the_fastest_opens_what_openssl_seals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
