#include "predictor/offload/state_format.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#define FORMAT 1
#define FORGOTTEN_SECONDS (30 * 24 * 3600.0)
/* The device may be on another network by now. */
#define LINK_FORGOTTEN_SECONDS 600.0
#define LARGEST_NUMBER 1e18
#define LARGEST_AXIS 1e6
#define ID_DIGITS 16

/* An instance is an array of whole numbers, which keeps the file small and quick to read. */
enum {
    INSTANCE_MILLISECOND,
    INSTANCE_NANOSECONDS,
    INSTANCE_FIRST_AXIS
};
#define AXIS_SCALE 1000

/* One wild estimate must not make the whole file count as damaged. */
static double tame(double estimate)
{
    return fmin(fmax(estimate, 0), LARGEST_NUMBER);
}

static json_t *print_id(uint64_t id)
{
    return json_sprintf("%0*" PRIx64, ID_DIGITS, id);
}

static json_t *print_timings(const struct timings *timings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < timings->count; i++) {
        const struct instance *instance = &timings->instances[i];
        json_t *numbers = json_pack("[II]", (json_int_t)(instance->when * 1e3),
                                    (json_int_t)ceil(instance->seconds * 1e9));
        int axes = POINT_AXES;
        while (axes > 0 && instance->shape.axes[axes - 1] == 0)
            axes--;
        for (int axis = 0; axis < axes; axis++)
            json_array_append_new(numbers,
                                  json_integer(lroundf(instance->shape.axes[axis] * AXIS_SCALE)));
        json_array_append_new(list, numbers);
    }
    return list;
}

static json_t *print_kernel(const struct known_kernel *kernel)
{
    json_t *servers = json_array();
    for (size_t i = 0; i < kernel->server_count; i++) {
        const struct kernel_on_server *on = &kernel->servers[i];
        json_array_append_new(servers,
                              json_pack("{so sf so}", "id", print_id(on->server), "warm_up",
                                        on->warm_up, "instances", print_timings(&on->timings)));
    }
    const struct habit *habit = &kernel->habit;
    struct workload done = kernel->so_far.rounds > 0 ? kernel->so_far : kernel->last_run;
    return json_pack("{so sf sI sf sb s[fffff] so so}", "id", print_id(kernel->id), "used",
                     kernel->used, "rounds", (json_int_t)done.rounds, "items", tame(done.items),
                     "worth_building", kernel->worth_building, "habit", tame(habit->read),
                     tame(habit->reads), tame(habit->reuploaded), tame(habit->sent_share),
                     tame(habit->received_share), "local", print_timings(&kernel->local), "servers",
                     servers);
}

static json_t *print_server(const struct known_server *server)
{
    return json_pack("{so sf sf sf sf sf sf}", "id", print_id(server->id), "used", server->used,
                     "first_launch", tame(server->first_launch), "speed_up", tame(server->speed_up),
                     "up_rate", tame(server->link.up_rate), "down_rate",
                     tame(server->link.down_rate), "measured", server->link.measured);
}

char *state_format_print(const struct knowledge *knowledge)
{
    json_t *kernels = json_array(), *servers = json_array();
    for (size_t i = 0; i < knowledge->kernel_count; i++) {
        if (knowledge->kernels[i]->used > 0)
            json_array_append_new(kernels, print_kernel(knowledge->kernels[i]));
    }
    for (size_t i = 0; i < KNOWLEDGE_MOST_SERVERS; i++) {
        if (knowledge->servers[i].id != 0)
            json_array_append_new(servers, print_server(&knowledge->servers[i]));
    }
    json_auto_t *root =
        json_pack("{si sf sf sf so so}", "format", FORMAT, "debt", tame(knowledge->debt), "asking",
                  tame(knowledge->asking), "credit", tame(knowledge->credit), "servers", servers,
                  "kernels", kernels);
    return root ? json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(13)) : NULL;
}

/* The text is read twice: first only to check it, with no knowledge to add to. */
struct parser {
    struct knowledge *knowledge;
    double now;
    bool damaged;
};

static double parse_within(struct parser *parser, const json_t *value, double least, double most)
{
    double number = json_number_value(value);
    if (json_is_number(value) && number >= least && number <= most)
        return number;
    parser->damaged = true;
    return least;
}

static double parse_field(struct parser *parser, const json_t *object, const char *key)
{
    return parse_within(parser, json_object_get(object, key), 0, LARGEST_NUMBER);
}

/* The clock may have been set back since. */
static double parse_time(struct parser *parser, const json_t *object, const char *key)
{
    return fmin(parse_field(parser, object, key), parser->now);
}

static uint64_t parse_id(struct parser *parser, const json_t *object)
{
    const char *text = json_string_value(json_object_get(object, "id"));
    if (text && strlen(text) == ID_DIGITS && strspn(text, "0123456789abcdef") == ID_DIGITS)
        return strtoull(text, NULL, 16);
    parser->damaged = true;
    return 0;
}

static const json_t *parse_list(struct parser *parser, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    parser->damaged |= !json_is_array(list);
    return list;
}

static void parse_timings(struct parser *parser, const json_t *list, struct timings *timings)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *numbers = json_array_get(list, i);
        const json_t *time = json_array_get(numbers, INSTANCE_MILLISECOND);
        const json_t *length = json_array_get(numbers, INSTANCE_NANOSECONDS);
        struct instance instance = {
            .when = fmin(parse_within(parser, time, 0, LARGEST_NUMBER) / 1e3, parser->now),
            .seconds = (float)(parse_within(parser, length, 1, LARGEST_NUMBER) / 1e9),
        };
        instance.recent[0] = instance.seconds;
        for (size_t axis = 0; axis < POINT_AXES; axis++) {
            const json_t *value = json_array_get(numbers, INSTANCE_FIRST_AXIS + axis);
            if (value)
                instance.shape.axes[axis] =
                    (float)parse_within(parser, value, 0, LARGEST_AXIS * AXIS_SCALE) / AXIS_SCALE;
        }
        if (timings && parser->now - instance.when < FORGOTTEN_SECONDS)
            timings_merge(timings, &instance);
    }
}

static struct habit parse_habit(struct parser *parser, const json_t *list)
{
    struct habit habit = {.settled = true};
    double *fields[] = {&habit.read, &habit.reads, &habit.reuploaded, &habit.sent_share,
                        &habit.received_share};
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        *fields[i] = parse_within(parser, json_array_get(list, i), 0, LARGEST_NUMBER);
    return habit;
}

static double parse_optional(struct parser *parser, const json_t *object, const char *name)
{
    return json_object_get(object, name) ? parse_field(parser, object, name) : 0;
}

static void parse_kernel(struct parser *parser, const json_t *object)
{
    uint64_t id = parse_id(parser, object);
    double used = parse_time(parser, object, "used");
    struct workload last_run = {parse_field(parser, object, "rounds"),
                                parse_optional(parser, object, "items")};
    struct habit habit = parse_habit(parser, parse_list(parser, object, "habit"));
    bool wanted = parser->knowledge && parser->now - used < FORGOTTEN_SECONDS;
    struct known_kernel *kernel = wanted ? knowledge_kernel(parser->knowledge, id) : NULL;
    if (kernel && kernel->used < used) {
        kernel->used = used;
        kernel->habit = habit;
        kernel->last_run = last_run;
        kernel->worth_building = json_is_true(json_object_get(object, "worth_building"));
    }
    parse_timings(parser, parse_list(parser, object, "local"), kernel ? &kernel->local : NULL);

    const json_t *servers = parse_list(parser, object, "servers");
    for (size_t i = 0; i < json_array_size(servers); i++) {
        const json_t *entry = json_array_get(servers, i),
                     *list = parse_list(parser, entry, "instances");
        uint64_t server = parse_id(parser, entry);
        double warm_up =
            parse_within(parser, json_object_get(entry, "warm_up"), -1, LARGEST_NUMBER);
        struct kernel_on_server *on =
            kernel && json_array_size(list) > 0 ? knowledge_kernel_on(kernel, server) : NULL;
        if (on && !on->warm)
            on->warm_up = warm_up;
        parse_timings(parser, list, on ? &on->timings : NULL);
    }
}

static void parse_server(struct parser *parser, const json_t *object)
{
    uint64_t id = parse_id(parser, object);
    double used = parse_time(parser, object, "used");
    double speed_up = parse_field(parser, object, "speed_up");
    double first_launch = parse_optional(parser, object, "first_launch");
    struct link_belief link = {.up_rate = parse_field(parser, object, "up_rate"),
                               .down_rate = parse_field(parser, object, "down_rate"),
                               .measured = parse_time(parser, object, "measured")};
    if (!parser->knowledge || parser->now - used >= FORGOTTEN_SECONDS)
        return;
    struct known_server *server = knowledge_server(parser->knowledge, id, used);
    if (server->speed_up == 0)
        server->speed_up = speed_up;
    if (server->first_launch == 0)
        server->first_launch = first_launch;
    if (server->link.up_rate == 0 && link.up_rate >= 1 && link.down_rate >= 1 &&
        parser->now - link.measured < LINK_FORGOTTEN_SECONDS) {
        server->link = link;
        server->link.steady_since = parser->now;
    }
}

static void parse_root(struct parser *parser, const json_t *root)
{
    const json_t *servers = parse_list(parser, root, "servers");
    const json_t *kernels = parse_list(parser, root, "kernels");
    for (size_t i = 0; i < json_array_size(servers); i++)
        parse_server(parser, json_array_get(servers, i));
    for (size_t i = 0; i < json_array_size(kernels); i++)
        parse_kernel(parser, json_array_get(kernels, i));
    double credit = parse_field(parser, root, "credit");
    double debt = parse_optional(parser, root, "debt"),
           asking = parse_optional(parser, root, "asking");
    if (parser->knowledge) {
        parser->knowledge->credit = credit;
        parser->knowledge->debt = debt;
        parser->knowledge->asking = asking;
    }
}

int state_format_parse(const char *text, size_t size, struct knowledge *knowledge, double now)
{
    json_error_t failure;
    json_auto_t *root = json_loadb(text, size, 0, &failure);
    if (!root)
        return json_error_code(&failure) == json_error_out_of_memory ? -ENOMEM : -EILSEQ;
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (format != FORMAT)
        return format > FORMAT ? -EPROTO : -EILSEQ;
    struct parser parser = {.now = now};
    parse_root(&parser, root);
    if (parser.damaged)
        return -EILSEQ;
    parser.knowledge = knowledge;
    parse_root(&parser, root);
    knowledge_trim(knowledge);
    return 0;
}
