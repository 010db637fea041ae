/* The subcommands of `eoffload fps`, and what they share. */
#ifndef CLI_BROWSER_FPS_H
#define CLI_BROWSER_FPS_H

#include "common/options.h"
#include "common/settings.h"

int fps_collect_main(int argc, char **argv);
int fps_train_main(int argc, char **argv);
int fps_eval_main(int argc, char **argv);
int fps_predict_main(int argc, char **argv);
int fps_calibrate_main(int argc, char **argv);

/* Returns the settings that the browser would have, or NULL after saying why not. */
struct settings *fps_load_settings(const char *program);

/* Returns the malloc'd path of the model: `given`, or else the browser's; or NULL after saying why.
 */
char *fps_choose_model_path(const char *given);

/* Passes a --min-fps flag, unless NULL, on through the environment. Returns as options_parse. */
int fps_pass_target(const struct options *options, const char *min_fps);

#endif
