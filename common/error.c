#include "common/error.h"

#include <stdarg.h>
#include <string.h>

void error_format(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    /* Through a copy, so that a caller can wrap the message that is already there. */
    struct error formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
}

void first_fault_note(struct first_fault *fault, int result)
{
    if (result < 0 && fault->result == 0)
        *fault = (struct first_fault){.result = result};
}
