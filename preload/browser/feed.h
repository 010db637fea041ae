/*
 * The way from the hooks to the controller. Input stays in the browser process; only frames are
 * shared, with the GPU process.
 */
#ifndef PRELOAD_BROWSER_FEED_H
#define PRELOAD_BROWSER_FEED_H

#include "preload/browser/event.h"

#include <stdbool.h>

/* Until one of these two is called, the hooks only pass calls on. */

/* In the browser process, before it starts others. `on_display` is called once, when the browser
 * first talks to a display, by which time threads are safe. Returns 0 or a negative errno. */
int feed_open_browser(void (*on_display)(void));

/* In a process that may present frames, or fork one that does. */
void feed_open_presenter(void);

/* For the hooks. */
bool feed_is_open(void);
void feed_note_display(void);
void feed_write(struct event event);

/* For the one reader: the oldest unread event, input or frame. */
bool feed_read(struct event *event);

/* Sleeps until feed_wake is called or, unless negative, the time is up. A reader that will be back
 * soon need not wake for input, which spares the hooks a system call. */
void feed_wait(int timeout_ms, bool until_input);

/* Safe in a signal handler. */
void feed_wake(void);

/* Changes whenever a frame is presented. */
uint32_t feed_frame_count(void);

#endif
