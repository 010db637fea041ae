#include "preload/opencl/source/spirv.h"

#include "preload/opencl/source/habits.h"

#include <errno.h>
#include <string.h>

#define MAGIC 0x07230203u
#define HEADER_WORDS 5

/* Of instructions, with the operands that are read here. */
enum opcode {
    OP_EXT_INST = 12,            /* type, result, set, instruction */
    OP_TYPE_INT = 21,            /* result, bits */
    OP_TYPE_FLOAT = 22,          /* result, bits */
    OP_SPEC_CONSTANT_TRUE = 48,  /* type, result */
    OP_SPEC_CONSTANT_FALSE = 49, /* type, result */
    OP_SPEC_CONSTANT = 50,       /* type, result, value... */
    OP_VARIABLE = 59,            /* type, result, storage class */
    OP_DECORATE = 71,            /* target, decoration, number */
    OP_CONVERT_U_TO_PTR = 120,

    /* The first and last of each family. */
    OP_ATOMIC_LOAD = 227,
    OP_ATOMIC_XOR = 242,
    OP_GROUP_ALL = 261,
    OP_GROUP_SMAX = 271,
    OP_NON_UNIFORM_ELECT = 333,
    OP_NON_UNIFORM_QUAD_SWAP = 366,
    OP_INTEL_SHUFFLE = 5571,
    OP_INTEL_IMAGE_BLOCK_WRITE = 5578
};

#define INSTRUCTION_PRINTF 184
#define STORAGE_CROSS_WORKGROUP 5
#define DECORATION_SPEC_ID 1
#define DECORATION_BUILT_IN 11
#define BUILT_IN_SUB_GROUP_SIZE 36
#define BUILT_IN_SUB_GROUP_LOCAL_ID 41

/* Places count words from the start of the module, so no instruction is at 0. */
static uint32_t word(const struct recipe_text *il, size_t place)
{
    uint32_t value;
    memcpy(&value, il->bytes + place * sizeof value, sizeof value);
    return value;
}

static size_t length(const struct recipe_text *il, size_t place)
{
    return word(il, place) >> 16;
}

static size_t word_count(const struct recipe_text *il)
{
    return il->size / sizeof(uint32_t);
}

static bool is_plain(const struct recipe_text *il)
{
    if (word_count(il) < HEADER_WORDS || word(il, 0) != MAGIC)
        return false;
    size_t place = HEADER_WORDS;
    while (place < word_count(il) && length(il, place))
        place += length(il, place);
    return place == word_count(il);
}

/* In a plain module: the place of the next such instruction whose word number `index` is `value`,
 * or 0. `after` is an instruction's place, or 0 to begin. */
static size_t find(const struct recipe_text *il, size_t after, enum opcode opcode, size_t index,
                   uint32_t value)
{
    for (size_t place = after ? after + length(il, after) : HEADER_WORDS; place < word_count(il);
         place += length(il, place)) {
        if ((word(il, place) & 0xffff) == opcode && index < length(il, place) &&
            word(il, place + index) == value)
            return place;
    }
    return 0;
}

/* An instruction whose word number `index` is `value` shows a habit; word 0 always does. */
static const struct sign {
    unsigned habit;
    enum opcode first, last;
    size_t index;
    uint32_t value;
} signs[] = {
    {HABIT_STATE, OP_VARIABLE, OP_VARIABLE, 3, STORAGE_CROSS_WORKGROUP},
    {HABIT_FLOATS, OP_TYPE_FLOAT, OP_TYPE_FLOAT, 2, 32},
    {HABIT_HALVES, OP_TYPE_FLOAT, OP_TYPE_FLOAT, 2, 16},
    {HABIT_DOUBLES, OP_TYPE_FLOAT, OP_TYPE_FLOAT, 2, 64},
    {HABIT_ADDRESSES, OP_CONVERT_U_TO_PTR, OP_CONVERT_U_TO_PTR, 0, 0},
    {HABIT_ATOMIC_ORDER, OP_ATOMIC_LOAD, OP_ATOMIC_XOR, 0, 0},
    {HABIT_SUB_GROUPS, OP_GROUP_ALL, OP_GROUP_SMAX, 0, 0},
    {HABIT_SUB_GROUPS, OP_NON_UNIFORM_ELECT, OP_NON_UNIFORM_QUAD_SWAP, 0, 0},
    {HABIT_SUB_GROUPS, OP_INTEL_SHUFFLE, OP_INTEL_IMAGE_BLOCK_WRITE, 0, 0},
};

static unsigned instruction_habits(const struct recipe_text *il, size_t place)
{
    unsigned habits = 0;
    uint32_t opcode = word(il, place) & 0xffff;
    for (const struct sign *sign = signs; sign < signs + ARRAY_SIZE(signs); sign++) {
        if (opcode >= sign->first && opcode <= sign->last && sign->index < length(il, place) &&
            (sign->index == 0 || word(il, place + sign->index) == sign->value))
            habits |= sign->habit;
    }
    if (opcode == OP_DECORATE && length(il, place) > 3 &&
        word(il, place + 2) == DECORATION_BUILT_IN &&
        word(il, place + 3) >= BUILT_IN_SUB_GROUP_SIZE &&
        word(il, place + 3) <= BUILT_IN_SUB_GROUP_LOCAL_ID)
        habits |= HABIT_SUB_GROUPS;
    return habits;
}

unsigned spirv_habits(const struct recipe_text *il)
{
    if (!is_plain(il))
        return HABIT_STATE;
    unsigned habits = HABIT_GROUPS | HABIT_ADDRESS_SIZE;
    for (size_t place = HEADER_WORDS; place < word_count(il); place += length(il, place))
        habits |= instruction_habits(il, place);
    return habits;
}

bool spirv_may_print(const struct recipe_text *il)
{
    return !is_plain(il) || find(il, 0, OP_EXT_INST, 4, INSTRUCTION_PRINTF);
}

/* A truth value is the instruction itself. */
static int set_truth(struct recipe_text *il, size_t place, size_t size, const uint8_t *value)
{
    if (!value || size != sizeof *value)
        return -EINVAL;
    uint32_t first =
        (word(il, place) & 0xffff0000) | (*value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
    memcpy(il->bytes + place * sizeof first, &first, sizeof first);
    return 0;
}

static int set_number(struct recipe_text *il, size_t place, size_t size, const void *value)
{
    size_t type = find(il, 0, OP_TYPE_INT, 1, word(il, place + 1));
    if (!type)
        type = find(il, 0, OP_TYPE_FLOAT, 1, word(il, place + 1));
    size_t room = (length(il, place) - 3) * sizeof(uint32_t);
    if (!value || !type || length(il, type) < 3 || size != word(il, type + 2) / 8 || size > room)
        return -EINVAL;
    /* OpenCL's integer types have no sign in SPIR-V, so a narrow value is padded with zeros. */
    memcpy(memset(il->bytes + (place + 3) * sizeof(uint32_t), 0, room), value, size);
    return 0;
}

static int set_constant(struct recipe_text *il, uint32_t result, size_t size, const void *value)
{
    size_t place = find(il, 0, OP_SPEC_CONSTANT, 2, result);
    if (place)
        return set_number(il, place, size, value);
    place = find(il, 0, OP_SPEC_CONSTANT_TRUE, 2, result);
    if (!place)
        place = find(il, 0, OP_SPEC_CONSTANT_FALSE, 2, result);
    return place ? set_truth(il, place, size, value) : -ENOENT;
}

int spirv_specialize(struct recipe_text *il, uint32_t id, size_t size, const void *value)
{
    int result = -ENOENT;
    if (!is_plain(il))
        return result;
    /* In a module that was linked from several, more than one constant may have the id. */
    for (size_t place = 0; result != -EINVAL && (place = find(il, place, OP_DECORATE, 3, id));) {
        if (word(il, place + 2) == DECORATION_SPEC_ID)
            result = set_constant(il, word(il, place + 1), size, value);
    }
    return result;
}
