/* Boards and small computers whose draw at the wall has been measured. */
#ifndef PREDICTOR_ENERGY_MACHINE_BOARDS_H
#define PREDICTOR_ENERGY_MACHINE_BOARDS_H

#include "common/platform.h"

struct board {
    const char *name;
    double idle_watts, busy_watts;
    const char *pattern; /* for the name that the machine gives, in any letter case */
    const char *chip;    /* in the device tree's list, if this board stands in for others with it */
};

/* These return NULL where there is none. */
const struct board *board_find(const struct platform *platform);
const struct board *board_with_same_chip(const struct platform *platform);

/* The medians of the measured Arm and RISC-V boards that draw under 20 W. */
extern const struct board board_typical;

/* The measured Arm server, which has BOARD_ARM_SERVER_CPUS. */
extern const struct board board_arm_server;
#define BOARD_ARM_SERVER_CPUS 128

#endif
