# For weston_input.c, which the tests compile themselves where Weston 10 is installed.
PROJECT_CPPFLAGS += -isystem /usr/include/libweston-10 -isystem /usr/include/pixman-1
