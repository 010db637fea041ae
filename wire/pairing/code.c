#include "wire/pairing/code.h"

#include "wire/crypto.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/random.h>

#define GROUP 4

/* scrypt's usual cost for a login: 32 MiB, and a tenth of a second on a desktop. A code is random
 * and lasts minutes, so a salt need only keep it apart from other uses. */
#define SALT "eoffload pairing 1"
#define SCRYPT_N 32768
#define SCRYPT_R 8
#define SCRYPT_MEMORY (64 * MIB)

static const char alphabet[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

int code_create(char text[CODE_TEXT_SIZE], struct error *error)
{
    uint8_t random[CODE_DIGITS];
    if (getentropy(random, sizeof random) < 0)
        return error_set(error, -errno, "cannot get random bytes: %m");
    for (size_t i = 0; i < CODE_DIGITS; i++) {
        if (i > 0 && i % GROUP == 0)
            *text++ = '-';
        *text++ = alphabet[random[i] % (sizeof alphabet - 1)];
    }
    *text = '\0';
    explicit_bzero(random, sizeof random);
    return 0;
}

/* Beyond ASCII are the dashes and spaces that a chat or a word processor puts in. */
static bool is_separator(unsigned char typed)
{
    return typed >= 0x80 || isspace(typed) || strchr("-_.", typed);
}

static int read_digits(const char *typed, char digits[CODE_DIGITS], struct error *error)
{
    size_t count = 0;
    for (; *typed; typed++) {
        if (is_separator((unsigned char)*typed))
            continue;
        int upper = toupper((unsigned char)*typed);
        int digit = upper == 'O' ? '0' : upper == 'I' || upper == 'L' ? '1' : upper;
        if (!strchr(alphabet, digit))
            return error_set(error, -EINVAL, "a code has no \"%c\" in it", *typed);
        if (count < CODE_DIGITS)
            digits[count] = (char)digit;
        count++;
    }
    if (count != CODE_DIGITS)
        return error_set(error, -EINVAL, "a code has %d letters and digits, and this one has %zu",
                         CODE_DIGITS, count);
    return 0;
}

int code_to_key(const char *typed, struct key *key, struct error *error)
{
    char digits[CODE_DIGITS];
    int result = read_digits(typed, digits, error);
    if (result == 0 &&
        (!crypto_init() ||
         !EVP_PBE_scrypt(digits, sizeof digits, (const uint8_t *)SALT, strlen(SALT), SCRYPT_N,
                         SCRYPT_R, 1, SCRYPT_MEMORY, key->secret, sizeof key->secret) ||
         key_from_secret(key, key->secret, "invitation") < 0))
        result = error_set(error, -ENOMEM, "out of memory");
    explicit_bzero(digits, sizeof digits);
    return result;
}
