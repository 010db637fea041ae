/*
 * Enough of Chromium for the library to take it for one, and unlike it able to host a sanitizer.
 * It scrolls on a Wayland connection to itself, and presents through an EGL that it looks up, until
 * its standard input ends. With "--blind" it presents nothing.
 */
#include "common/macros.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

EXPORT int ChromeMain(void);
EXPORT void *eglGetProcAddress(const char *name);

typedef unsigned swap_function(void *display, void *surface, const int *damage, int count);

static unsigned swap(void *display, void *surface, const int *damage, int count)
{
    return display == surface ? (unsigned)(*damage + count) : 0;
}

void *eglGetProcAddress(const char *name)
{
    return strcmp(name, "eglSwapBuffersWithDamageKHR") == 0 ? (void *)swap : NULL;
}

static void connect_to_compositor(int fd)
{
    struct {
        uint32_t before[7];
        char name[8];
        uint32_t after[5];
    } requests = {{1, 12 << 16 | 1, 2, 2, 32 << 16, 1, 8}, "wl_seat", {7, 3, 3, 12 << 16, 4}};
    struct iovec part = {&requests, sizeof requests};
    if (sendmsg(fd, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0) != sizeof requests)
        exit(1);
}

static void scroll(const int *ends)
{
    const uint32_t sent[] = {4, 20 << 16 | 4, 0, 0, 256};
    uint32_t received[ARRAY_SIZE(sent)];
    struct iovec parts[] = {{received, 6}, {(char *)received + 6, sizeof received - 6}};
    if (write(ends[1], sent, sizeof sent) != sizeof sent ||
        recvmsg(ends[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) != sizeof sent ||
        memcmp(sent, received, sizeof sent) != 0)
        exit(1);
}

int ChromeMain(void)
{
    return 0;
}

int main(int argc, char **argv)
{
    void *self = dlopen(NULL, RTLD_NOW);
    void *(*look_up)(const char *) = (void *(*)(const char *))dlsym(self, "eglGetProcAddress");
    swap_function *present = (swap_function *)look_up("eglSwapBuffersWithDamageKHR");
    int ends[2];
    if (look_up("eglSwapBuffers") || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return 1;
    connect_to_compositor(ends[0]);
    int blind = strcmp(argv[argc - 1], "--blind") == 0;
    for (unsigned turn = 0; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 8) == 0; turn++) {
        scroll(ends);
        if (!blind && turn % 2 == 0 && present(ends, ends, (int[]){40, 0, 500, 500}, 1) != 41)
            return 1;
    }
    return ChromeMain();
}
