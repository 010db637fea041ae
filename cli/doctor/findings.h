/* What the doctor finds, printed as it comes or kept for one line of JSON. */
#ifndef CLI_DOCTOR_FINDINGS_H
#define CLI_DOCTOR_FINDINGS_H

#include "common/macros.h"

#include <jansson.h>
#include <stdbool.h>

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE, /* something optional is missing */
    VERDICT_FAILED
};

struct findings {
    json_t *list; /* NULL to print them instead */
    bool failed;
};

/* `remedy` is NULL only for VERDICT_OK. */
void findings_add(struct findings *findings, const char *check, enum verdict verdict,
                  const char *remedy, const char *format, ...) PRINTF_LIKE(5, 6);

#endif
