/* Building a file into the program. Its object must depend on the file in a module.mk. */
#ifndef COMMON_EMBED_H
#define COMMON_EMBED_H

/* Declares `symbol` as the contents of `path`, with a NUL after them. */
#define EMBED(symbol, path)                                                      \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n" \
            ".popsection");                                                      \
    extern const char symbol[] __attribute__((visibility("hidden")))

#endif
