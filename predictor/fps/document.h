/* Stored JSON objects that name their format and its version. Both return 0 or a negative errno. */
#ifndef PREDICTOR_FPS_DOCUMENT_H
#define PREDICTOR_FPS_DOCUMENT_H

#include "common/error.h"

#include <jansson.h>

int fps_document_read(const char *path, const char *format, json_t **document, struct error *error);

/* Replaces the file whole, and makes its folder. A NULL `content` means that memory ran out. */
int fps_document_write(const char *path, const char *format, json_t *content, struct error *error);

#endif
