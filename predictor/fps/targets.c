#include "predictor/fps/targets.h"

#include "common/file.h"
#include "common/text.h"
#include "predictor/fps/document.h"

#include <errno.h>
#include <string.h>

#define CALIBRATION_FILE "fps-targets.json"
#define CALIBRATION_FORMAT "eoffload-fps-targets"

int fps_targets_set(struct fps_targets *targets, enum fps_gesture gesture, double rate_px_s,
                    double fps)
{
    struct fps_target_curve *curve = &targets->curves[gesture];
    if (!(fps >= 1 && fps <= 500 && rate_px_s >= 0))
        return -ERANGE;
    size_t at = 0;
    while (at < curve->count && curve->points[at].rate_px_s < rate_px_s)
        at++;
    if (at == curve->count || curve->points[at].rate_px_s != rate_px_s) {
        if (curve->count == ARRAY_SIZE(curve->points))
            return -ERANGE;
        memmove(curve->points + at + 1, curve->points + at,
                (curve->count++ - at) * sizeof *curve->points);
    }
    curve->points[at].rate_px_s = rate_px_s;
    curve->points[at].fps = fps;
    return 0;
}

double fps_targets_get(const struct fps_targets *targets, enum fps_gesture gesture,
                       double rate_px_s)
{
    const struct fps_target_curve *curve = &targets->curves[gesture];
    if (curve->count == 0)
        return FPS_DEFAULT_TARGET;
    size_t above = 0;
    while (above < curve->count && curve->points[above].rate_px_s < rate_px_s)
        above++;
    if (above == 0 || above == curve->count)
        return curve->points[above ? above - 1 : 0].fps;
    double share = (rate_px_s - curve->points[above - 1].rate_px_s) /
                   (curve->points[above].rate_px_s - curve->points[above - 1].rate_px_s);
    return curve->points[above - 1].fps * (1 - share) + curve->points[above].fps * share;
}

/* An item is FPS, GESTURE=FPS or GESTURE@RATE=FPS. A bare FPS goes to `*general`. */
static int parse_item(struct fps_targets *targets, char *item, double *general)
{
    char *key = strsep(&item, "=");
    if (!item) {
        bool valid = text_parse_double(text_trim(key), general) == 0 && *general > 0;
        return valid ? 0 : -EINVAL;
    }
    int gesture = text_find_name(fps_gesture_names, text_trim(strsep(&key, "@")));
    double rate_px_s = 0;
    double fps;
    if (gesture < 0 || (key && text_parse_double(text_trim(key), &rate_px_s) < 0) ||
        text_parse_double(text_trim(item), &fps) < 0)
        return -EINVAL;
    return fps_targets_set(targets, (enum fps_gesture)gesture, rate_px_s, fps);
}

int fps_targets_parse(struct fps_targets *targets, const char *text)
{
    AUTO_FREE char *copy = strdup(text);
    if (!copy)
        return -ENOMEM;
    struct fps_targets parsed = {0};
    double general = 0;
    for (char *rest = copy; rest;) {
        double earlier = general;
        /* Two bare numbers are more likely one with a decimal comma. */
        if (parse_item(&parsed, strsep(&rest, ","), &general) < 0 ||
            (earlier != 0 && general != earlier))
            return -EINVAL;
    }
    for (enum fps_gesture gesture = 0; gesture < FPS_GESTURE_COUNT; gesture++) {
        if (general != 0 && parsed.curves[gesture].count == 0 &&
            fps_targets_set(&parsed, gesture, 0, general) < 0)
            return -EINVAL;
    }
    *targets = parsed;
    return 0;
}

char *fps_targets_format(const struct fps_targets *targets)
{
    char *text = strdup("");
    for (enum fps_gesture gesture = 0; gesture < FPS_GESTURE_COUNT; gesture++) {
        const struct fps_target_curve *curve = &targets->curves[gesture];
        for (size_t i = 0; i < curve->count && text; i++) {
            AUTO_FREE char *before = text;
            text =
                text_format("%s%s%s@%g=%g", before, *before ? "," : "", fps_gesture_names[gesture],
                            curve->points[i].rate_px_s, curve->points[i].fps);
        }
    }
    return text;
}

int fps_targets_read_calibration(struct fps_targets *targets, struct error *error)
{
    *targets = (struct fps_targets){0};
    AUTO_FREE char *path = file_user_path(USER_STATE, CALIBRATION_FILE);
    json_auto_t *document = NULL;
    int status = path ? fps_document_read(path, CALIBRATION_FORMAT, &document, error) : -ENOENT;
    if (status < 0)
        return status == -ENOENT ? 0 : status;
    const char *text = json_string_value(json_object_get(document, "min_fps"));
    if (!text || fps_targets_parse(targets, text) < 0)
        return error_set(error, -EINVAL, "\"%s\" is damaged; run eoffload fps calibrate", path);
    return 0;
}

int fps_targets_write_calibration(const struct fps_targets *targets, struct error *error)
{
    AUTO_FREE char *path = file_user_path(USER_STATE, CALIBRATION_FILE);
    if (!path)
        return error_set(error, -ENOENT, "nowhere to keep the targets; set HOME or XDG_STATE_HOME");
    AUTO_FREE char *text = fps_targets_format(targets);
    json_auto_t *document = json_pack("{ss}", "min_fps", text);
    return fps_document_write(path, CALIBRATION_FORMAT, document, error);
}

int fps_targets_load(struct fps_targets *targets, const struct settings *settings,
                     struct error *error)
{
    const char *text = settings_get(settings, SETTING_MIN_FPS);
    if (!text)
        return fps_targets_read_calibration(targets, error);
    *targets = (struct fps_targets){0};
    if (fps_targets_parse(targets, text) < 0)
        return settings_reject(settings, SETTING_MIN_FPS, FPS_TARGETS_SYNTAX, error);
    return 0;
}
