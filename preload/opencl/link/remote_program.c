#include "preload/opencl/link/remote_program.h"

#include <errno.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"
#include "preload/opencl/link/answers.h"
#include "preload/opencl/link/lane.h"
#include "preload/opencl/link/session.h"
#include "preload/opencl/source/recipe.h"
#include "wire/build_digest.h"
#include "wire/channel.h"
#include "wire/protocol.h"

/* For the fields that are filled in after a build has been measured. */
#define MESSAGE_SLACK 64

struct remote_program *remote_program_retain(struct remote_program *program)
{
    if (program)
        program->references++;
    return program;
}

void remote_program_release(struct remote_program *program)
{
    if (!program || --program->references > 0)
        return;
    SESSION_GUARD(program->session);
    program->session->unwanted_answers +=
        (size_t)(program->build_sequence != 0) + (program->binaries_sequence != 0);
    list_remove(&program->link);
    session_release_name(program->session, program->name);
    session_release(program->session);
    wire__reply__free_unpacked(program->built, NULL);
    wire__reply__free_unpacked(program->binaries, NULL);
    wire__built__free_unpacked(program->foreseen, NULL);
    free(program->refusal);
    free(program);
}

/* Fills in what every build has, and sends it. `inputs` are the digests of a link's. */
static bool send_build(struct remote_program *program, Wire__Build build,
                       const struct build_digest *inputs)
{
    struct session *session = program->session;
    uint32_t indices[MOST_DEVICES];
    build.devices = indices;
    for (unsigned i = 0; i < MOST_DEVICES; i++) {
        if (program->devices >> i & 1)
            indices[build.n_devices++] = i;
    }

    program->digest = build_digest_of(&build, 0, inputs);

    SESSION_GUARD(session);
    uint64_t limit = session->welcome ? session->welcome->limits->message_bytes : 0;
    limit = limit ? MIN(limit, WIRE_MESSAGE_LIMIT) : WIRE_MESSAGE_LIMIT;
    if (wire__build__get_packed_size(&build) + MESSAGE_SLACK > limit) {
        program->refusal = text_format(
            "the program and its headers exceed the %ju bytes that server %s takes in one message",
            (uintmax_t)limit, session->address);
        return program->refusal != NULL;
    }

    /* The build's answer tells of its failure, so it is not entered under the lane. */
    Wire__Command command = WIRE_COMMAND(BUILD, build, &build);
    if (session_new_name(session, &program->name) != CL_SUCCESS)
        return false;
    build.id = program->name;
    if (stream_send(session, &command, (struct entry){0}) != CL_SUCCESS)
        return false;
    program->build_sequence = command.sequence;
    list_append(&session->asking, &program->link);
    stream_flush(session);
    return true;
}

static ProtobufCBinaryData wire_bytes(const struct recipe_text *text)
{
    return (ProtobufCBinaryData){text->size, (uint8_t *)text->bytes};
}

static bool send_text(struct remote_program *program, const struct recipe *recipe,
                      Wire__Build build)
{
    AUTO_FREE Wire__Header *headers = calloc(recipe->header_count + 1, sizeof *headers);
    AUTO_FREE Wire__Header **pointers = calloc(recipe->header_count + 1, sizeof *pointers);
    if (!headers || !pointers)
        return false;
    for (size_t i = 0; i < recipe->header_count; i++) {
        wire__header__init(pointers[i] = &headers[i]);
        headers[i].path = recipe->headers[i].name;
        headers[i].text = wire_bytes(&recipe->headers[i]);
    }
    ProtobufCBinaryData binaries[MOST_DEVICES];
    for (build.binaries = binaries; build.n_binaries < recipe->binary_count; build.n_binaries++)
        binaries[build.n_binaries] = wire_bytes(&recipe->binaries[build.n_binaries]);
    build.n_headers = recipe->header_count;
    build.headers = pointers;
    *(recipe->is_il ? &build.il : &build.source) = wire_bytes(&recipe->text);
    return send_build(program, build, NULL);
}

static bool send_link(struct remote_program *program, struct lane *lane,
                      const struct recipe *recipe, struct remote_program *const *given,
                      Wire__Build build)
{
    AUTO_FREE struct remote_program **inputs = calloc(recipe->input_count + 1, sizeof *inputs);
    AUTO_FREE uint64_t *names = calloc(recipe->input_count + 1, sizeof *names);
    AUTO_FREE struct build_digest *digests = calloc(recipe->input_count + 1, sizeof *digests);
    if (!inputs || !names || !digests)
        return false;
    size_t count = 0;
    for (; count < recipe->input_count; count++) {
        inputs[count] =
            given ? remote_program_retain(given[count])
                  : remote_program_build(lane, recipe->inputs[count], program->devices, NULL);
        if (!inputs[count])
            break;
        names[count] = inputs[count]->name;
        digests[count] = inputs[count]->digest;
    }
    build.n_inputs = count;
    build.inputs = names;
    bool is_sent = count == recipe->input_count && send_build(program, build, digests);
    while (count)
        remote_program_release(inputs[--count]);
    return is_sent;
}

struct remote_program *remote_program_build(struct lane *lane, const struct recipe *recipe,
                                            device_set devices,
                                            struct remote_program *const *inputs)
{
    static const Wire__Build__Step steps[] = {[RECIPE_BUILD] = WIRE__BUILD__STEP__BUILD,
                                              [RECIPE_COMPILE] = WIRE__BUILD__STEP__COMPILE,
                                              [RECIPE_LINK] = WIRE__BUILD__STEP__LINK,
                                              [RECIPE_LOAD] = WIRE__BUILD__STEP__LOAD};
    struct remote_program *program = malloc(sizeof *program);
    if (!program)
        return NULL;
    *program = (struct remote_program){.references = 1,
                                       .session = session_retain(lane->session),
                                       .devices = devices,
                                       .sent_ns = clock_now_ns()};
    list_init(&program->link);

    Wire__Build build = WIRE__BUILD__INIT;
    build.context = lane->context;
    build.step = steps[recipe->step];
    build.options = recipe->options;
    if (!(recipe->step == RECIPE_LINK ? send_link(program, lane, recipe, inputs, build)
                                      : send_text(program, recipe, build)))
        remote_program_release(TAKE(program));
    return program;
}

bool remote_program_is_done(struct remote_program *program)
{
    return !program->build_sequence || session_is_lost(program->session);
}

static void await(struct session *session, const _Atomic uint64_t *question)
{
    if (*question)
        session->home->round_trips++;
    while (*question && !session_is_lost(session))
        stream_wait(session, UINT64_MAX);
}

/* Returns the malloc'd name under which its answer is kept, or NULL. */
static char *subject_of(const struct remote_program *program)
{
    const Wire__Welcome *welcome = program->session->welcome;
    return welcome && welcome->stamp && program->digest.text[0]
               ? text_format("%jx %s", (uintmax_t)welcome->stamp, program->digest.text)
               : NULL;
}

const Wire__Built *remote_program_await(struct remote_program *program)
{
    SESSION_GUARD(program->session);
    AUTO_FREE char *subject = program->foreseen || program->is_kept ? NULL : subject_of(program);
    if (subject)
        program->foreseen = answers_recall(&wire__built__descriptor, subject);
    if (program->foreseen && program->build_sequence)
        return program->foreseen;

    await(program->session, &program->build_sequence);
    const Wire__Built *built =
        program->built && program->built->kind_case == WIRE__REPLY__KIND_BUILT
            ? program->built->built
            : NULL;
    if (subject && !program->foreseen && built && built->code == CL_SUCCESS)
        answers_keep(&built->base, subject);
    program->is_kept = true;
    return built;
}

const Wire__Reply *remote_program_fetch_binaries(struct remote_program *program)
{
    struct session *session = program->session;
    SESSION_GUARD(session);
    await(session, &program->build_sequence);
    if (!program->binaries && !program->binaries_sequence) {
        Wire__GetBinaries get = WIRE__GET_BINARIES__INIT;
        get.program = program->name;
        Wire__Command command = WIRE_COMMAND(GET_BINARIES, get_binaries, &get);
        if (stream_send(session, &command, (struct entry){0}) != CL_SUCCESS)
            return NULL;
        program->binaries_sequence = command.sequence;
        list_append(&session->asking, &program->link);
    }
    await(session, &program->binaries_sequence);
    return program->binaries;
}

static bool fits(const struct remote_program *program, const Wire__Reply *reply)
{
    size_t device_count = device_set_count(program->devices);
    if (reply->kind_case == WIRE__REPLY__KIND_FAILURE)
        return true;
    if (!program->build_sequence)
        return reply->kind_case == WIRE__REPLY__KIND_BINARIES &&
               reply->binaries->n_binaries == device_count;
    if (reply->kind_case != WIRE__REPLY__KIND_BUILT)
        return false;
    const Wire__Built *built = reply->built;
    for (size_t i = 0; i < built->n_kernels; i++) {
        if (built->kernels[i]->n_devices != device_count)
            return false;
    }
    return built->code <= 0 && (built->n_devices == device_count ||
                                (built->n_devices == 0 && built->code != CL_SUCCESS));
}

int remote_program_take_answer(struct session *session, const Wire__Reply *reply)
{
    list_for_each (struct remote_program, program, &session->asking, link) {
        bool is_build = program->build_sequence;
        if (reply->sequence != (is_build ? program->build_sequence : program->binaries_sequence))
            continue;
        if (!fits(program, reply))
            return -EBADMSG;
        if (!(*(is_build ? &program->built : &program->binaries) =
                  (Wire__Reply *)channel_copy_message(&reply->base)))
            return -ENOMEM;
        if (is_build)
            program->build_seconds = clock_seconds(clock_now_ns() - program->sent_ns);
        program->build_sequence = program->binaries_sequence = 0;
        list_remove(&program->link);
        return 0;
    }
    if (reply->kind_case == WIRE__REPLY__KIND_FAILURE || !session->unwanted_answers)
        return -ENOENT;
    session->unwanted_answers--;
    return 0;
}
