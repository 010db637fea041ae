#include "preload/browser/collector/touch.h"

#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/uinput.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define AXIS_MOST 0xffff

enum phase {
    BEGIN,
    UPDATE,
    END
};

/* Version 1 of the protocol in inputtestdrv(4). */

enum {
    XORG_CLIENT_VERSION = 0,
    XORG_TOUCH = 6,
    XI_TOUCH_BEGIN = 18
};

struct xorg_version {
    uint32_t length, type;
    uint16_t major, minor;
};

struct xorg_touch {
    uint32_t length, type;
    uint32_t finger, phase;
    uint32_t has_unaccelerated;
    uint8_t mask[8];
    double values[64], unaccelerated[64];
};

static int xorg_open(struct touch_screen *screen, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path));
    struct xorg_version version = {sizeof version, XORG_CLIENT_VERSION, 1, 0};
    struct timeval patience = {.tv_sec = 30};
    screen->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (screen->fd < 0 || connect(screen->fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        setsockopt(screen->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0)
        return -errno;
    int status = file_write_all(screen->fd, &version, sizeof version);
    if (status == 0 && recv(screen->fd, &version, sizeof version, MSG_WAITALL) != sizeof version)
        return -EPROTO;
    return status;
}

static int xorg_send(int fd, size_t finger, enum phase phase, struct touch_point point)
{
    struct xorg_touch touch = {.length = sizeof touch,
                               .type = XORG_TOUCH,
                               .finger = (uint32_t)finger + 1,
                               .phase = XI_TOUCH_BEGIN + phase,
                               .mask = {phase == END ? 0 : 3},
                               .values = {point.x * AXIS_MOST, point.y * AXIS_MOST}};
    return file_write_all(fd, &touch, sizeof touch);
}

/* The kernel's multi-touch protocol, type B. */

static int uinput_open(struct touch_screen *screen, const char *path)
{
    static const struct uinput_abs_setup axes[] = {
        {ABS_X, {.maximum = AXIS_MOST}},
        {ABS_Y, {.maximum = AXIS_MOST}},
        {ABS_MT_SLOT, {.maximum = TOUCH_FINGERS - 1}},
        {ABS_MT_TRACKING_ID, {.maximum = AXIS_MOST}},
        {ABS_MT_POSITION_X, {.maximum = AXIS_MOST}},
        {ABS_MT_POSITION_Y, {.maximum = AXIS_MOST}},
    };
    static const struct uinput_setup device = {.id.bustype = BUS_VIRTUAL, .name = "eoffload touch"};
    int fd = screen->fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || ioctl(fd, UI_SET_EVBIT, EV_KEY) < 0 || ioctl(fd, UI_SET_KEYBIT, BTN_TOUCH) < 0 ||
        ioctl(fd, UI_SET_EVBIT, EV_ABS) < 0 || ioctl(fd, UI_SET_PROPBIT, INPUT_PROP_DIRECT) < 0)
        return -errno;
    for (size_t i = 0; i < ARRAY_SIZE(axes); i++) {
        if (ioctl(fd, UI_ABS_SETUP, &axes[i]) < 0)
            return -errno;
    }
    return ioctl(fd, UI_DEV_SETUP, &device) < 0 || ioctl(fd, UI_DEV_CREATE) < 0 ? -errno : 0;
}

static int uinput_emit(int fd, uint16_t type, uint16_t code, int32_t value)
{
    struct input_event event = {.type = type, .code = code, .value = value};
    return file_write_all(fd, &event, sizeof event);
}

static int uinput_send(int fd, size_t finger, enum phase phase, struct touch_point point)
{
    int status = uinput_emit(fd, EV_ABS, ABS_MT_SLOT, (int32_t)finger);
    if (status == 0 && phase != UPDATE)
        status = uinput_emit(fd, EV_ABS, ABS_MT_TRACKING_ID, phase == END ? -1 : (int32_t)finger);
    if (status == 0 && phase != END)
        status = uinput_emit(fd, EV_ABS, ABS_MT_POSITION_X, (int32_t)(point.x * AXIS_MOST));
    if (status == 0 && phase != END)
        status = uinput_emit(fd, EV_ABS, ABS_MT_POSITION_Y, (int32_t)(point.y * AXIS_MOST));
    return status;
}

int touch_open(struct touch_screen *screen, const char *path, struct error *error)
{
    struct stat details;
    *screen = (struct touch_screen){
        .fd = -1, .is_xorg = stat(path, &details) == 0 && S_ISSOCK(details.st_mode)};
    int status = screen->is_xorg ? xorg_open(screen, path) : uinput_open(screen, path);
    if (status < 0)
        return error_set(
            error, status,
            "cannot make a touch screen through \"%s\": %s; load the uinput module and "
            "let this user write to /dev/uinput, or use scripts/virtual-display",
            path, strerror(-status));
    return 0;
}

void touch_close(struct touch_screen *screen)
{
    if (screen->fd < 0)
        return;
    if (screen->fingers_down > 0)
        touch_set(screen, NULL, 0);
    close(screen->fd);
    screen->fd = -1;
}

int touch_set(struct touch_screen *screen, const struct touch_point *points, size_t count)
{
    int status = 0;
    for (size_t i = 0; i < MAX(count, screen->fingers_down) && status == 0; i++) {
        enum phase phase = i >= count ? END : i >= screen->fingers_down ? BEGIN : UPDATE;
        struct touch_point point = i < count ? points[i] : (struct touch_point){0};
        status = (screen->is_xorg ? xorg_send : uinput_send)(screen->fd, i, phase, point);
    }
    screen->fingers_down = count;
    if (status == 0 && !screen->is_xorg)
        status = uinput_emit(screen->fd, EV_KEY, BTN_TOUCH, count > 0);
    if (status == 0 && !screen->is_xorg)
        status = uinput_emit(screen->fd, EV_SYN, SYN_REPORT, 0);
    return status;
}
