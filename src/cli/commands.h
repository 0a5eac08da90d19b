/* The subcommands. Each takes the words after its name, and returns the exit status. */
#ifndef MV_COMMANDS_H
#define MV_COMMANDS_H

int mv_command_run(char **words);
int mv_command_check(char **words);
int mv_command_replay(char **words);
int mv_command_predict(char **words);
int mv_command_calibrate(char **words);
int mv_command_platform(char **words);
int mv_command_supports(char **words);

#endif
