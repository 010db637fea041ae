#include "predictor/offload/recorder.h"

#include "common/file.h"
#include "common/log.h"
#include "common/table.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define FLUSH_BYTES (64 * 1024)

const char *const recording_headings[] = {
#define X(name, heading) heading,
    RECORDING_COLUMNS(X)
#undef X
        NULL};

struct recorder {
    char *path; /* absolute, since the program may change its folder */
    char *program;
    FILE *rows; /* in memory; NULL while there are none */
    char *text;
    size_t size;
    bool failed;
};

struct recorder *recorder_create(const char *path, const char *program)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    AUTO_FREE char *folder = path[0] == '/' ? NULL : get_current_dir_name();
    recorder->path = folder ? text_format("%s/%s", folder, path) : strdup(path);
    recorder->program = strdup(program);
    if (!recorder->path || !recorder->program) {
        recorder_free(recorder);
        return NULL;
    }
    return recorder;
}

static void write_headings(FILE *rows)
{
    for (int i = 0; i < RECORDING_COLUMN_COUNT; i++)
        fprintf(rows, "%s%c", recording_headings[i], i + 1 < RECORDING_COLUMN_COUNT ? ',' : '\n');
}

/* Identifiers start with a letter so that a spreadsheet does not take them for numbers. */
void recorder_add(struct recorder *recorder, const struct round *round, const char *kernel_name)
{
    if (!recorder->rows && !recorder->failed) {
        recorder->rows = open_memstream(&recorder->text, &recorder->size);
        if (recorder->rows)
            write_headings(recorder->rows);
    }
    const struct scheduler_server *server = &round->server;
    AUTO_FREE char *figures = text_format(
        ",k%016" PRIx64 ",%s,%s,s%016" PRIx64
        ",%d,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.6f,%.0f,%.0f,%.7f,%.7f\n",
        round->kernels, round->offloaded ? "offload" : "local", scheduler_reason_key(round->reason),
        server->id, round->cold, round->launches, round->work_items, round->memory_bytes,
        round->argument_sets, round->up_bytes, round->down_bytes, server->round_trip,
        server->up_rate, server->down_rate, round->device_seconds, round->seconds);
    AUTO_FREE char *start = text_format("%d,%.6f,", RECORDING_VERSION, round->when);
    if (!recorder->rows || !figures || !start)
        return;
    fputs(start, recorder->rows);
    table_write_text(recorder->rows, recorder->program);
    fputc(',', recorder->rows);
    table_write_text(recorder->rows, kernel_name);
    fputs(figures, recorder->rows);
    if (ftell(recorder->rows) > FLUSH_BYTES)
        recorder_flush(recorder);
}

/* Two processes may both find the file empty; readers pass over a second row of headings. */
static int append(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    if (status.st_size > 0)
        text += strcspn(text, "\n") + 1;
    int result = file_write_all(fd, text, strlen(text));
    /* Half a row would spoil the file. */
    if (result < 0 && S_ISREG(status.st_mode) && ftruncate(fd, status.st_size) < 0)
        log_debug("cannot cut \"%s\" back to whole rows", path);
    return result;
}

void recorder_flush(struct recorder *recorder)
{
    if (!recorder->rows)
        return;
    int result = fclose(TAKE(recorder->rows)) == 0 && recorder->text
                     ? append(recorder->path, recorder->text)
                     : -ENOMEM;
    free(TAKE(recorder->text));
    if (result < 0) {
        log_warn("cannot record decisions in \"%s\": %s", recorder->path, strerror(-result));
        recorder->failed = true;
    }
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    cleanup_fclose(&recorder->rows);
    free(recorder->text);
    free(recorder->program);
    free(recorder->path);
    free(recorder);
}
