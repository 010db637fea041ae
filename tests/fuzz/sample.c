/* Stands in for libFuzzer: runs a target on the files named, or else on seeded random inputs. */
#include "common/file.h"
#include "common/random.h"
#include "tests/fuzz/fuzz.h"

#define INPUTS 300

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        AUTO_FREE char *data = NULL;
        size_t size;
        REQUIRE(file_read(argv[i], MIB, &data, &size) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    uint64_t seed = 1;
    for (size_t input = 0; argc == 1 && input < INPUTS; input++) {
        size_t size = (size_t)random_below(&seed, 4096);
        AUTO_FREE uint8_t *data = malloc(size + 1);
        for (size_t i = 0; i < size; i++)
            data[i] = (uint8_t)random_below(&seed, input % 2 ? 256 : 16);
        LLVMFuzzerTestOneInput(data, size);
    }
    puts("survived");
    return 0;
}
