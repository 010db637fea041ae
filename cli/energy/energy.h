/* The subcommands of `eoffload energy`; see struct command. */
#ifndef CLI_ENERGY_ENERGY_H
#define CLI_ENERGY_ENERGY_H

int energy_calibrate_main(int argc, char **argv);
int energy_compare_main(int argc, char **argv);
int energy_estimate_main(int argc, char **argv);
int energy_eval_main(int argc, char **argv);
int energy_predict_main(int argc, char **argv);
int energy_run_main(int argc, char **argv);
int energy_train_main(int argc, char **argv);

#endif
