/* Small pieces of work of one kind each, with which a machine is measured. None touches a disk. */
#ifndef HWCTL_SENSE_EXERCISES_H
#define HWCTL_SENSE_EXERCISES_H

struct exercise_files {
    int scratch; /* in memory */
    int folder;
    int sockets[2];
};

/* Returns 0 or a negative errno. Close them either way. */
int exercise_files_open(struct exercise_files *files);
void exercise_files_close(struct exercise_files *files);

typedef void exercise(const struct exercise_files *files);

#define EXERCISE_PAGES 16

exercise exercise_compute;      /* for a millisecond */
exercise exercise_nap;          /* for a tenth of one */
exercise exercise_touch_memory; /* exercise_map, and a fault for each of EXERCISE_PAGES */
exercise exercise_message;      /* a send and a receive */

/* Two calls each. */
exercise exercise_map, exercise_open, exercise_duplicate, exercise_socket, exercise_list,
    exercise_fork;

/* One call each. */
exercise exercise_nothing, exercise_read, exercise_write, exercise_stat, exercise_seek,
    exercise_truncate, exercise_chmod, exercise_sync, exercise_ioctl, exercise_poll, exercise_futex,
    exercise_signal;

#endif
