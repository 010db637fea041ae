/* Models as JSON files, and the ones that are built in. Functions return 0 or a negative errno. */
#ifndef PREDICTOR_ENERGY_MODEL_FILE_H
#define PREDICTOR_ENERGY_MODEL_FILE_H

#include "common/error.h"
#include "predictor/energy/model.h"

#define ENERGY_MODEL_MOST_BYTES MIB

/* `name` is "phone", "paper" or a path. */
int energy_model_load(const char *name, struct energy_model *model, struct error *error);

/* Reads `text`, the contents of `path`. */
int energy_model_parse(const char *path, const char *text, struct energy_model *model,
                       struct error *error);

/* Returns the malloc'd contents of the model's file, or NULL. */
char *energy_model_format(const struct energy_model *model);

/* Replaces `path` whole, and only with a model that can be read back. */
int energy_model_save(const struct energy_model *model, const char *path, struct error *error);

#endif
