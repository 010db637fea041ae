/*
 * A file descriptor in somebody else's process. The program may close it, as closefrom() does, and
 * get the same number for a file of its own, which we must then leave alone. Start from zero.
 */
#ifndef PRELOAD_OPENCL_API_DESCRIPTOR_H
#define PRELOAD_OPENCL_API_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

struct descriptor {
    int fd; /* 0 for none */
    dev_t device;
    ino_t inode;
};

/* Takes over `fd`, which must have an inode of its own, and moves it out of the way of the numbers
 * that the program will get. Returns 0 or a negative errno. */
int descriptor_adopt(struct descriptor *descriptor, int fd);

/* Whether the number still stands for our file. */
bool descriptor_is_open(const struct descriptor *descriptor);

void descriptor_close(struct descriptor *descriptor);

/* Lets one thread end another's poll(2) on `heard`. */
struct bell {
    struct descriptor rung;
    struct descriptor heard;
};

int bell_open(struct bell *bell);
void bell_close(struct bell *bell);
bool bell_is_open(const struct bell *bell);
void bell_ring(const struct bell *bell);
void bell_silence(const struct bell *bell);

#endif
