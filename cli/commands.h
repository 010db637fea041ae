/* The top-level subcommands; see struct command. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int hwctl_main(int argc, char **argv);
int energy_main(int argc, char **argv);
int browse_main(int argc, char **argv);
int fps_main(int argc, char **argv);
int invite_main(int argc, char **argv);
int pair_main(int argc, char **argv);
int keys_main(int argc, char **argv);
int revoke_main(int argc, char **argv);
int keygen_main(int argc, char **argv);
int offload_main(int argc, char **argv);
int status_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int report_main(int argc, char **argv);
int run_main(int argc, char **argv);
int verify_main(int argc, char **argv);

#endif
