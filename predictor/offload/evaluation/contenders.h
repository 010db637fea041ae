/* The schedulers that are compared. Each learns from some cases and answers others. */
#ifndef PREDICTOR_OFFLOAD_EVALUATION_CONTENDERS_H
#define PREDICTOR_OFFLOAD_EVALUATION_CONTENDERS_H

#include "predictor/offload/evaluation/cases.h"

struct trial {
    const struct offload_case *training;
    size_t training_count; /* at least 1 */
    const struct offload_case *questions;
    size_t question_count;
    bool *offload; /* the answers */
};

struct contender {
    const char *name;
    int (*answer)(const struct trial *trial, double parameter); /* returns 0 or -ENOMEM */
    double parameter;
};

enum {
    CONTENDER_COUNT = 9
};

extern const struct contender contenders[CONTENDER_COUNT];

/* Those that have files of their own. */
int tree_answer(const struct trial *trial, double most_depth);
int auto_answer(const struct trial *trial, double parameter);

#endif
