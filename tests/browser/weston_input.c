/* A Weston module that gives a headless compositor a seat, and plays what it reads on stdin. */
#include <libweston/libweston.h>
#include <libweston/version.h>
#include <linux/input-event-codes.h>
#include <stdlib.h>
#include <unistd.h>

#if WESTON_VERSION_MAJOR < 12
#define POINT_TYPE double, double
#define TOUCH_POINT_TYPE POINT_TYPE
#define POINT(command) (command)->x, (command)->y
#define TOUCH_POINT(command) POINT(command)
#else
#define POINT_TYPE struct weston_coord_global
#define TOUCH_POINT_TYPE const POINT_TYPE *
#define POINT(command) ((POINT_TYPE){{(command)->x, (command)->y}})
#define TOUCH_POINT(command) ((command)->kind == 'u' ? NULL : &POINT(command))
#endif

/* libweston exports these for its backends, but installs no header for them. */
void weston_seat_init(struct weston_seat *seat, struct weston_compositor *compositor,
                      const char *name);
int weston_seat_init_pointer(struct weston_seat *seat);
int weston_seat_init_keyboard(struct weston_seat *seat, struct xkb_keymap *keymap);
int weston_seat_init_touch(struct weston_seat *seat);
struct weston_touch_device *weston_touch_create_touch_device(struct weston_touch *touch,
                                                             const char *path, void *data,
                                                             const void *operations);
void notify_touch_normalized(struct weston_touch_device *device, const struct timespec *time,
                             int finger, TOUCH_POINT_TYPE, const void *normalized, int phase);
void notify_touch_frame(struct weston_touch_device *device);
void notify_motion_absolute(struct weston_seat *seat, const struct timespec *time, POINT_TYPE);
void notify_axis(struct weston_seat *seat, const struct timespec *time,
                 struct weston_pointer_axis_event *event);
void notify_axis_source(struct weston_seat *seat, uint32_t source);
void notify_pointer_frame(struct weston_seat *seat);
void notify_key(struct weston_seat *seat, const struct timespec *time, uint32_t key, uint32_t state,
                enum weston_key_state_update update);
void notify_button(struct weston_seat *seat, const struct timespec *time, int32_t button,
                   uint32_t state);

int wet_module_init(struct weston_compositor *compositor, int *argc, char **argv);

struct command {
    int kind; /* a letter */
    int number;
    double x, y;
};

static struct weston_seat seat;
static struct weston_touch_device *touch_screen;

static void touch(const struct command *command, const struct timespec *now, int phase)
{
    notify_touch_normalized(touch_screen, now, command->number, TOUCH_POINT(command), NULL, phase);
    notify_touch_frame(touch_screen);
}

static void scroll(const struct command *command, const struct timespec *now)
{
    struct weston_pointer_axis_event event = {WL_POINTER_AXIS_VERTICAL_SCROLL, command->y,
                                              command->number != 0, command->number};
    notify_axis_source(&seat, command->number ? WL_POINTER_AXIS_SOURCE_WHEEL
                                              : WL_POINTER_AXIS_SOURCE_CONTINUOUS);
    notify_axis(&seat, now, &event);
    notify_pointer_frame(&seat);
}

/* Weston has no zwp_pointer_gestures_v1, so here is as much of it as a pinch needs. */
static const struct wl_interface *untyped[5];
static const struct wl_message destroy_request[] = {{"destroy", "", untyped}};
static const struct wl_message pinch_events[] = {
    {"begin", "uuou", untyped}, {"update", "uffff", untyped}, {"end", "uui", untyped}};
static const struct wl_message gestures_requests[] = {{"get_swipe_gesture", "no", untyped},
                                                      {"get_pinch_gesture", "no", untyped}};
static const struct wl_interface gesture_interfaces[] = {
    {"zwp_pointer_gesture_swipe_v1", 1, 1, destroy_request, 0, NULL},
    {"zwp_pointer_gesture_pinch_v1", 1, 1, destroy_request, 3, pinch_events}};
static const struct wl_interface gestures_interface = {"zwp_pointer_gestures_v1", 1, 2,
                                                       gestures_requests,         0, NULL};

static int obey(const void *unused, void *resource, uint32_t opcode,
                const struct wl_message *message, union wl_argument *arguments)
{
    (void)unused;
    if (message == destroy_request)
        wl_resource_destroy(resource);
    else
        wl_resource_set_dispatcher(wl_resource_create(wl_resource_get_client(resource),
                                                      &gesture_interfaces[opcode], 1,
                                                      arguments[0].n),
                                   obey, NULL, (void *)&gesture_interfaces[opcode], NULL);
    return 0;
}

static void bind_gestures(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
    wl_resource_set_dispatcher(wl_resource_create(client, &gestures_interface, (int)version, id),
                               obey, NULL, data, NULL);
}

static enum wl_iterator_result pinch(struct wl_resource *resource, void *data)
{
    const struct command *command = data;
    if (wl_resource_get_user_data(resource) != &gesture_interfaces[1])
        return WL_ITERATOR_CONTINUE;
    if (command->number == 0)
        wl_resource_post_event(resource, 0, 0, 0, seat.pointer_state->focus->surface->resource, 2);
    else if (command->number == 1)
        wl_resource_post_event(resource, 1, 0, 0, 0, wl_fixed_from_double(command->y), 0);
    else
        wl_resource_post_event(resource, 2, 0, 0, 0);
    return WL_ITERATOR_CONTINUE;
}

static int play(int fd, uint32_t mask, void *compositor)
{
    struct command command;
    if (!(mask & WL_EVENT_READABLE) || read(fd, &command, sizeof command) != sizeof command) {
        weston_compositor_exit(compositor);
        return 0;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (command.kind == 'd' || command.kind == 'm' || command.kind == 'u')
        touch(&command, &now,
              command.kind == 'd'   ? WL_TOUCH_DOWN
              : command.kind == 'm' ? WL_TOUCH_MOTION
                                    : WL_TOUCH_UP);
    if (command.kind == 's')
        scroll(&command, &now);
    if (command.kind == 'k')
        notify_key(&seat, &now, (uint32_t)command.number, command.y > 0, STATE_UPDATE_AUTOMATIC);
    if (command.kind == 'g')
        wl_client_for_each_resource(
            wl_resource_get_client(seat.pointer_state->focus->surface->resource), pinch, &command);
    if (command.kind == 'b') {
        notify_button(&seat, &now, BTN_LEFT, command.y > 0);
        notify_pointer_frame(&seat);
    }
    if (command.kind == 'p') {
        notify_motion_absolute(&seat, &now, POINT(&command));
        notify_pointer_frame(&seat);
    }
    return 0;
}

int wet_module_init(struct weston_compositor *compositor, int *argc, char **argv)
{
    (void)argc;
    (void)argv;
    weston_seat_init(&seat, compositor, "test");
    weston_seat_init_pointer(&seat);
    weston_seat_init_keyboard(&seat, NULL);
    weston_seat_init_touch(&seat);
    touch_screen = weston_touch_create_touch_device(seat.touch_state, "test", NULL, NULL);
    wl_global_create(compositor->wl_display, &gestures_interface, 1, NULL, bind_gestures);
    wl_event_loop_add_fd(wl_display_get_event_loop(compositor->wl_display), STDIN_FILENO,
                         WL_EVENT_READABLE, play, compositor);
    return 0;
}
