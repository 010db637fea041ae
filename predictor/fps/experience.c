#include "predictor/fps/experience.h"

#include "common/text.h"
#include "predictor/fps/document.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define FORMAT "eoffload-fps-experience"
#define SLOWEST_PX_S 200.0

/* Older measurements fade once a cell has this many seconds of them. */
#define MEMORY_S 30.0

/* What a measurement counts for in a situation that differs so. */
#define OTHER_WAY 0.03
#define OCTAVE_APART 0.3

/* Another cluster's count in full, but only up to this: the kernel's capacities are rough. */
#define OTHER_CLUSTER_S 6.0

static double octave_of(double rate_px_s)
{
    return fmin(log2(fmax(rate_px_s / SLOWEST_PX_S, 1)), FPS_BANDS - 1);
}

void fps_belief_add(struct fps_belief *belief, struct fps_belief more)
{
    if (more.seconds <= 0)
        return;
    belief->seconds += more.seconds;
    belief->mean += (more.mean - belief->mean) * more.seconds / belief->seconds;
}

void fps_experience_add(struct fps_experience *experience, struct fps_situation situation,
                        struct fps_belief measured)
{
    size_t band = (size_t)lround(octave_of(situation.rate_px_s));
    struct fps_belief *cell = &experience->cells[situation.way][band][situation.cluster];
    fps_belief_add(cell, measured);
    cell->seconds = fmin(cell->seconds, MEMORY_S);
}

struct fps_belief fps_experience_recall(const struct fps_experience *experience,
                                        struct fps_situation situation, struct fps_belief prior)
{
    for (size_t band = 0; band < FPS_BANDS; band++) {
        double nearness = pow(OCTAVE_APART, fabs((double)band - octave_of(situation.rate_px_s)));
        for (enum fps_way way = 0; way < FPS_WAY_COUNT; way++) {
            for (size_t cluster = 0; cluster < FPS_MOST_CLUSTERS; cluster++) {
                struct fps_belief cell = experience->cells[way][band][cluster];
                if (cluster != situation.cluster)
                    cell.seconds = fmin(cell.seconds, OTHER_CLUSTER_S);
                cell.seconds *= nearness * (way == situation.way ? 1 : OTHER_WAY);
                fps_belief_add(&prior, cell);
            }
        }
    }
    return prior;
}

static bool read_cell(struct fps_experience *experience, json_t *cell)
{
    const char *name;
    double rate_px_s, cluster, fps_per_speed, seconds;
    if (json_unpack(cell, "{ss sF sF sF sF}", "input", &name, "rate_px_s", &rate_px_s, "cluster",
                    &cluster, "fps_per_speed", &fps_per_speed, "seconds", &seconds) < 0)
        return false;
    int way = text_find_name(fps_way_names, name);
    if (way < 0 || cluster < 0 || cluster >= FPS_MOST_CLUSTERS || fps_per_speed < 1e-2 ||
        fps_per_speed > 1e6 || seconds < 0 || seconds > MEMORY_S)
        return false;
    fps_experience_add(experience,
                       (struct fps_situation){(enum fps_way)way, rate_px_s, (size_t)cluster},
                       (struct fps_belief){log(fps_per_speed), seconds});
    return true;
}

int fps_experience_read(struct fps_experience *experience, const char *path,
                        const struct fps_machine *machine, struct error *error)
{
    memset(experience, 0, sizeof *experience);
    json_auto_t *document = NULL;
    int status = fps_document_read(path, FORMAT, &document, error);
    if (status < 0)
        return status == -ENOENT ? 0 : status;
    const char *name;
    json_t *cells;
    struct fps_experience found = {0};
    bool whole = json_unpack(document, "{ss so}", "machine", &name, "cells", &cells) == 0 &&
                 json_is_array(cells);
    for (size_t i = 0; whole && i < json_array_size(cells); i++)
        whole = read_cell(&found, json_array_get(cells, i));
    if (!whole)
        return error_set(error, -EINVAL, "\"%s\" is damaged", path);
    if (strcmp(name, machine->name) == 0)
        *experience = found;
    return 0;
}

static int list_band(json_t *cells, const struct fps_experience *experience, enum fps_way way,
                     size_t band)
{
    int status = 0;
    for (size_t cluster = 0; cluster < FPS_MOST_CLUSTERS; cluster++) {
        struct fps_belief cell = experience->cells[way][band][cluster];
        if (cell.seconds > 0)
            status |= json_array_append_new(
                cells, json_pack("{ss sf si sf sf}", "input", fps_way_names[way], "rate_px_s",
                                 ldexp(SLOWEST_PX_S, (int)band), "cluster", (int)cluster,
                                 "fps_per_speed", exp(cell.mean), "seconds", cell.seconds));
    }
    return status;
}

int fps_experience_write(const struct fps_experience *experience, const char *path,
                         const struct fps_machine *machine, struct error *error)
{
    json_auto_t *cells = json_array();
    int failed = 0;
    for (enum fps_way way = 0; way < FPS_WAY_COUNT; way++) {
        for (size_t band = 0; band < FPS_BANDS; band++)
            failed |= list_band(cells, experience, way, band);
    }
    json_auto_t *content =
        failed ? NULL : json_pack("{ss sO}", "machine", machine->name, "cells", cells);
    return fps_document_write(path, FORMAT, content, error);
}
