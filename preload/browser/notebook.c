#include "preload/browser/notebook.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"

#include <errno.h>

/* Soon after the user pauses, in case the browser is killed, and yet seldom, to spare the flash. */
#define PAUSE_NS NS_PER_S
#define PERIOD_NS (15 * NS_PER_S)

void notebook_open(struct notebook *notebook, const struct browser_config *config,
                   struct fps_experience *experience)
{
    char name[64];
    snprintf(name, sizeof name, "fps-experience-%s.json", family_names[config->family]);
    *notebook = (struct notebook){.experience = experience,
                                  .machine = &config->placement.machine,
                                  .path = file_user_path(USER_STATE, name)};
    struct error error;
    int status = notebook->path
                     ? fps_experience_read(experience, notebook->path, notebook->machine, &error)
                     : 0;
    if (status < 0)
        log_warn("%s; learning afresh", error.message);
    if (status == -ENOTSUP)
        free(TAKE(notebook->path));
}

void notebook_touch(struct notebook *notebook, uint64_t now_ns)
{
    if (notebook->path)
        notebook->due_ns =
            MAX(now_ns + PAUSE_NS, notebook->saved_ns ? notebook->saved_ns + PERIOD_NS : 0);
}

void notebook_save(struct notebook *notebook)
{
    struct error error;
    if (notebook->due_ns &&
        fps_experience_write(notebook->experience, notebook->path, notebook->machine, &error) < 0) {
        log_warn("%s; what is learnt will last only until the browser ends", error.message);
        free(TAKE(notebook->path));
    }
    notebook->saved_ns = clock_now_ns();
    notebook->due_ns = 0;
}
