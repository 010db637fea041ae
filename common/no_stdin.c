/*
 * Our shared libraries are linked with --wrap=stdin, which leads here. They have no business with
 * their host's standard input, and Debian's Jansson archive refers to it in a way that only a
 * program can link.
 */
#include <stdio.h>

FILE *__wrap_stdin;
