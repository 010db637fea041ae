#include "predictor/offload/evaluation/recording.h"

#include "common/array.h"
#include "common/table.h"
#include "common/text.h"
#include "predictor/offload/recorder.h"

#include <errno.h>
#include <string.h>

#define LARGEST_NUMBER 1e18

/* Reads on after a fault, and keeps the first. */
struct reader {
    const struct table *table;
    int columns[RECORDING_COLUMN_COUNT];
    size_t row;
    int result;
    struct error *error;
};

static const char *read_text(const struct reader *reader, enum recording_column column)
{
    return table_text(reader->table, reader->row, reader->columns[column]);
}

static void reject(struct reader *reader, enum recording_column column, const char *expected)
{
    if (reader->result == 0)
        reader->result = table_reject(reader->table, reader->row, reader->columns[column], expected,
                                      reader->error);
}

static double read_number(struct reader *reader, enum recording_column column)
{
    double value = 0;
    if (reader->result == 0)
        reader->result = table_number(reader->table, reader->row, reader->columns[column], &value,
                                      reader->error);
    if (value < 0 || value > LARGEST_NUMBER)
        reject(reader, column, "a number from 0 to 1e18");
    return value;
}

static uint64_t read_id(struct reader *reader, enum recording_column column)
{
    const char *text = read_text(reader, column);
    size_t digits = text[0] ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if (digits > 0 && digits <= 16 && !text[1 + digits])
        return strtoull(text + 1, NULL, 16);
    reject(reader, column, "a letter and up to 16 hexadecimal digits");
    return 0;
}

static struct round read_round(struct reader *reader)
{
    static const char *const places[] = {"local", "offload", NULL};
    if (read_number(reader, RECORDING_FORMAT) != RECORDING_VERSION)
        reject(reader, RECORDING_FORMAT, "a format that this eoffload knows");
    int place = text_find_name(places, read_text(reader, RECORDING_PLACE));
    if (place < 0)
        reject(reader, RECORDING_PLACE, "local or offload");

    struct round round = {.offloaded = place == 1};
    round.kernels = read_id(reader, RECORDING_KERNELS_ID);
    round.server.id = read_id(reader, RECORDING_SERVER_ID);
    round.cold = read_number(reader, RECORDING_COLD) != 0;
    round.launches = read_number(reader, RECORDING_LAUNCHES);
    round.work_items = read_number(reader, RECORDING_WORK_ITEMS);
    round.memory_bytes = read_number(reader, RECORDING_MEMORY_BYTES);
    round.argument_sets = read_number(reader, RECORDING_ARGUMENT_SETS);
    round.up_bytes = read_number(reader, RECORDING_UP_BYTES);
    round.down_bytes = read_number(reader, RECORDING_DOWN_BYTES);
    round.server.round_trip = read_number(reader, RECORDING_ROUND_TRIP);
    round.server.up_rate = read_number(reader, RECORDING_UP_RATE);
    round.server.down_rate = read_number(reader, RECORDING_DOWN_RATE);
    round.device_seconds = read_number(reader, RECORDING_DEVICE_SECONDS);
    round.seconds = read_number(reader, RECORDING_SECONDS);
    if (round.launches < 1)
        reject(reader, RECORDING_LAUNCHES, "1 or more");
    return round;
}

static bool is_usable(const struct round *round)
{
    const struct scheduler_server *server = &round->server;
    return !round->cold && round->seconds > 0 &&
           (!round->offloaded || (server->id != 0 && server->up_rate > 0 && server->down_rate > 0));
}

static int read_rows(struct reader *reader, struct recording *recording)
{
    for (int i = 0; i < RECORDING_COLUMN_COUNT; i++) {
        reader->columns[i] =
            table_require_column(reader->table, recording_headings[i], reader->error);
        if (reader->columns[i] < 0)
            return reader->columns[i];
    }
    for (; reader->row < table_row_count(reader->table); reader->row++) {
        struct round round = read_round(reader);
        if (reader->result < 0)
            return reader->result;
        if (!is_usable(&round))
            continue;
        AUTO_FREE char *kernel = strdup(read_text(reader, RECORDING_KERNEL));
        if (!kernel ||
            ARRAY_RESERVE(recording->rounds, recording->capacity, recording->count + 1) < 0)
            return error_set(reader->error, -ENOMEM, "out of memory for the recording");
        recording->rounds[recording->count++] =
            (struct recorded_round){round, round_workload(&round), TAKE(kernel)};
    }
    return 0;
}

int recording_read(struct recording *recording, const char *path, struct error *error)
{
    struct table *table;
    int result = table_read(path, recording_headings, &table, error);
    if (result < 0)
        return result;
    result = read_rows(&(struct reader){.table = table, .error = error}, recording);
    table_free(table);
    return result;
}

void recording_release(struct recording *recording)
{
    for (size_t i = 0; i < recording->count; i++)
        free(recording->rounds[i].kernel);
    free(recording->rounds);
    *recording = (struct recording){0};
}
