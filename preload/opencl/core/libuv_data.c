/*
 * Debian's libuv archive refers to three of libc's variables in a way that only a program can link.
 * Our copy of it refers to these instead. They serve child processes, debugging and UDP, none of
 * which we ask of libuv.
 */
#include <netinet/in.h>
#include <stdio.h>

char **libuv_environ;
FILE *libuv_stderr;
const struct in6_addr libuv_in6addr_any;
