/*
 * A SPIR-V module with two specialization constants, which stands for
 *
 *     kernel void shift(global int *data, int n)
 *     { data[get_global_id(0)] += n + (TWICE ? EXTRA + EXTRA : EXTRA); }
 */
#ifndef TESTS_SOURCE_SHIFT_IL_H
#define TESTS_SOURCE_SHIFT_IL_H

#include <stdint.h>

#define SPIRV_HEADER(id_count) 0x07230203, 0x10000, 0, id_count, 0
#define OP(code, ...) (1 + sizeof((uint32_t[]){__VA_ARGS__}) / 4) << 16 | (code), __VA_ARGS__

#define EXTRA_ID 7
#define TWICE_ID 8

/* The arguments are the constants' defaults. */
/* clang-format off */
#define SHIFT_IL(extra, twice) {                                                       \
    SPIRV_HEADER(26),                                                                  \
    OP(17, 4), OP(17, 6), OP(17, 11),      /* capabilities: addresses, kernel, long */ \
    OP(14, 2, 2),                          /* 64-bit addresses */                      \
    OP(15, 6, 1, 0x66696873, 't', 2),      /* kernel "shift" is 1, and uses 2 */       \
    OP(71, 2, 11, 28),                     /* 2 is the global id */                    \
    OP(71, 3, 1, EXTRA_ID), OP(71, 4, 1, TWICE_ID),                                    \
    OP(19, 5), OP(20, 6),                  /* void, bool */                            \
    OP(21, 7, 32, 0), OP(21, 8, 64, 0),    /* int, long */                             \
    OP(23, 9, 8, 3), OP(32, 10, 1, 9),     /* long3, and a pointer to it */            \
    OP(32, 11, 5, 7), OP(33, 12, 5, 11, 7), /* global int *, and the kernel's type */  \
    OP(50, 7, 3, extra), OP((twice) ? 48 : 49, 6, 4),                                  \
    OP(59, 10, 2, 1),                                                                  \
    OP(54, 5, 1, 0, 12), OP(55, 11, 13), OP(55, 7, 14), OP(248, 15), /* data, n */     \
    OP(61, 9, 16, 2), OP(81, 8, 17, 16, 0), /* get_global_id(0) */                     \
    OP(70, 11, 18, 13, 17), OP(61, 7, 19, 18), /* the item */                          \
    OP(128, 7, 20, 3, 3), OP(169, 7, 21, 4, 20, 3), /* the choice */                   \
    OP(128, 7, 22, 14, 21), OP(128, 7, 23, 19, 22), OP(62, 18, 23),                    \
    1 << 16 | 253, 1 << 16 | 56,           /* return */                                \
}
/* clang-format on */

#endif
