/* The subcommands of `eoffload fps`, and what they share. */
#ifndef CLI_BROWSER_FPS_H
#define CLI_BROWSER_FPS_H

#include "common/settings.h"

int fps_collect_main(int argc, char **argv);
int fps_train_main(int argc, char **argv);
int fps_eval_main(int argc, char **argv);
int fps_predict_main(int argc, char **argv);
int fps_calibrate_main(int argc, char **argv);

/* Returns the settings that the browser would have, or NULL after saying why not. */
struct settings *fps_load_settings(void);

#endif
