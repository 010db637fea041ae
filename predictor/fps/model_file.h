/* A model on disk. Functions that can fail return 0 or a negative errno. */
#ifndef PREDICTOR_FPS_MODEL_FILE_H
#define PREDICTOR_FPS_MODEL_FILE_H

#include "common/settings.h"
#include "predictor/fps/model.h"

/* The malloc'd path of the user's model: the FPS_MODEL setting, or else one in the state folder.
 * NULL where the setting is "none" or the user has no home. */
char *fps_model_path(const struct settings *settings);

int fps_model_read(const char *path, struct fps_model **model, struct error *error);
int fps_model_write(const char *path, const struct fps_model *model, struct error *error);

/* -EXDEV if the model, read from `path`, was made for another machine. */
int fps_model_check_machine(const struct fps_model *model, const char *path,
                            const struct fps_machine *machine, struct error *error);

#endif
