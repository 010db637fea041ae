#include "preload/opencl/place/predefined.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/text.h"
#include "preload/opencl/link/answers.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/source/build_options.h"
#include "preload/opencl/source/names.h"

#define VALUES_SIZE (64 * KIB)
#define MARKER "eoffload_defined_"
#define LABEL "eoffload_lines:"

/* One round of asking. */
struct question {
    cl_context context;
    size_t device_count;
    char *options;
    char *lines; /* a string literal, in the making: see write_lines() */
    const struct name **names;
    size_t count;
    struct arena *arena; /* for values */
};

void predefined_init(struct predefines *known)
{
    answers_circumstances(); /* before the driver loads any kernel as a library */
    pthread_mutex_init(&known->lock, NULL);
}

const char *predefined_options(const char *options, struct arena *arena)
{
    struct build_option *option;
    char *kept = arena_allocate(arena, strlen(options) + 2), *end = kept;
    if (!kept || build_options_parse(options, arena, &option) < 0)
        return NULL;
    for (; option; option = option->next) {
        if (option->kind == BUILD_OPTION_OTHER && strcmp(option->written, "-Werror") != 0)
            end = stpcpy(stpcpy(end, option->written), " ");
    }
    return kept;
}

const struct predefined *predefined_find(const struct predefines *known, const char *options,
                                         const struct name *name)
{
    for (const struct predefined *each = known->first; each; each = each->next) {
        if (strcmp(each->name, name->text) == 0 && strcmp(each->options, options) == 0 &&
            (each->value || !each->is_defined || !name->needs_value))
            return each;
    }
    return NULL;
}

static char *finish_text(FILE *stream, char **text)
{
    if (!text_close_stream(stream))
        free(TAKE(*text));
    return *text;
}

/* A line for each name. It is empty unless the name is defined, and then has parentheses around the
 * value, if that is needed. */
static char *write_lines(const struct question *question)
{
    char *lines = NULL;
    size_t size;
    FILE *stream = open_memstream(&lines, &size);
    if (!stream)
        return NULL;
    fputs("\n#define eoffload_quote(x) #x\n#define eoffload_text(x) eoffload_quote(x)\n", stream);
    for (size_t i = 0; i < question->count; i++) {
        const struct name *name = question->names[i];
        fprintf(stream, "#ifdef %s\neoffload_text((%s))\n#endif\n\"\\n\"\n", name->text,
                name->needs_value ? name->text : "");
    }
    return finish_text(stream, &lines);
}

static bool read_lines(const struct question *question, const char *line,
                       struct predefined *answers)
{
    for (size_t i = 0; i < question->count; i++) {
        size_t size = strcspn(line, "\n");
        if (!line[size] || (size && (line[0] != '(' || line[size - 1] != ')')))
            return false;
        answers[i].is_defined = size > 0;
        if (size && question->names[i]->needs_value &&
            !(answers[i].value = arena_copy(question->arena, line + 1, size - 2)))
            return false;
        line += size + 1;
    }
    return true;
}

/* The lines become a symbol's name, so nothing has to be linked or run. */
static bool ask_by_compiling(const struct question *question, cl_device_id device,
                             struct predefined *answers)
{
    const cl_icd_dispatch *local = &local_driver;
    AUTO_FREE char *source = text_format(
        "__constant int eoffload_symbol __asm__(\"" LABEL "\"%s) = 1;", question->lines);
    cl_program program = source ? local->clCreateProgramWithSource(
                                      question->context, 1, (const char *[]){source}, NULL, NULL)
                                : NULL;
    if (!program)
        return false;
    size_t size = 0;
    AUTO_FREE char *binary = NULL;
    bool is_read =
        !local->clCompileProgram(program, 1, &device, question->options, 0, NULL, NULL, NULL,
                                 NULL) &&
        !local->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) &&
        (binary = calloc(1, size + 1)) &&
        !local->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    local->clReleaseProgram(program);
    const char *label = is_read ? memmem(binary, size, LABEL, strlen(LABEL)) : NULL;
    return label && read_lines(question, label + strlen(LABEL), answers);
}

/* A kernel exists for each name that is defined, so only values take a launch. */
static char *write_kernels(const struct question *question)
{
    char *source = NULL;
    size_t size;
    FILE *stream = open_memstream(&source, &size);
    if (!stream)
        return NULL;
    fprintf(stream,
            "__constant char eoffload_lines[] = %s;\n"
            "__kernel void eoffload_values(__global char *eoffload_out) {\n"
            "for (int i = 0; i < sizeof eoffload_lines && i < %zu; i++)\n"
            "eoffload_out[i] = eoffload_lines[i]; }\n",
            question->lines, VALUES_SIZE);
    for (size_t i = 0; i < question->count; i++)
        fprintf(stream, "#ifdef %s\n__kernel void " MARKER "%zu(int i) {}\n#endif\n",
                question->names[i]->text, i);
    return finish_text(stream, &source);
}

/* Also gives the kernel that tells the values. */
static bool read_markers(const struct question *question, cl_program program,
                         struct predefined *answers, cl_kernel *teller)
{
    cl_uint count = 0;
    AUTO_FREE cl_kernel *kernels = calloc(question->count + 1, sizeof *kernels);
    if (!kernels || local_driver.clCreateKernelsInProgram(program, (cl_uint)question->count + 1,
                                                          kernels, &count) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < count; i++) {
        char name[64] = "";
        uint64_t index;
        local_driver.clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name,
                                     NULL);
        if (text_parse_unsigned(name + strlen(MARKER), &index) == 0 && index < question->count)
            answers[index].is_defined = true;
        else if (!*teller)
            *teller = TAKE(kernels[i]);
        if (kernels[i])
            local_driver.clReleaseKernel(kernels[i]);
    }
    return *teller != NULL;
}

static bool run_teller(cl_context context, cl_device_id device, cl_kernel teller, void *lines)
{
    const cl_icd_dispatch *local = &local_driver;
    const size_t one = 1;
    cl_command_queue queue = local->clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = local->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, VALUES_SIZE, lines, NULL);
    bool ran =
        queue && buffer && !local->clSetKernelArg(teller, 0, sizeof buffer, &buffer) &&
        !local->clEnqueueNDRangeKernel(queue, teller, 1, NULL, &one, &one, 0, NULL, NULL) &&
        !local->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, VALUES_SIZE, lines, 0, NULL, NULL);
    if (buffer)
        local->clReleaseMemObject(buffer);
    if (queue)
        local->clReleaseCommandQueue(queue);
    return ran;
}

static bool read_values(const struct question *question, cl_device_id device, cl_kernel teller,
                        struct predefined *answers)
{
    bool is_needed = false;
    for (size_t i = 0; i < question->count; i++)
        is_needed |= answers[i].is_defined && question->names[i]->needs_value;
    if (!is_needed)
        return true;
    AUTO_FREE char *lines = calloc(1, VALUES_SIZE + 1);
    return lines && run_teller(question->context, device, teller, lines) &&
           read_lines(question, lines, answers);
}

static bool ask_by_building(const struct question *question, cl_device_id device,
                            struct predefined *answers)
{
    const cl_icd_dispatch *local = &local_driver;
    cl_kernel teller = NULL;
    AUTO_FREE char *source = write_kernels(question);
    cl_program program = source ? local->clCreateProgramWithSource(
                                      question->context, 1, (const char *[]){source}, NULL, NULL)
                                : NULL;
    bool answered = program &&
                    !local->clBuildProgram(program, 1, &device, question->options, NULL, NULL) &&
                    read_markers(question, program, answers, &teller) &&
                    read_values(question, device, teller, answers);
    if (teller)
        local->clReleaseKernel(teller);
    if (program)
        local->clReleaseProgram(program);
    return answered;
}

static bool agree(const struct predefined *a, const struct predefined *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (a[i].is_defined != b[i].is_defined ||
            (a[i].value && b[i].value && strcmp(a[i].value, b[i].value) != 0))
            return false;
    }
    return true;
}

static bool recall(const struct question *question, const char *subject, struct predefined *answers)
{
    Wire__Predefined *kept = answers_recall(&wire__predefined__descriptor, subject);
    if (!kept)
        return false;
    bool is_whole = kept->n_is_defined == question->count && kept->n_values == question->count;
    for (size_t i = 0; is_whole && i < question->count; i++) {
        answers[i].is_defined = kept->is_defined[i];
        if (!answers[i].is_defined || !question->names[i]->needs_value)
            continue;
        answers[i].value = arena_copy(question->arena, kept->values[i], strlen(kept->values[i]));
        is_whole = answers[i].value;
    }
    protobuf_c_message_free_unpacked(&kept->base, NULL);
    return is_whole;
}

static void remember(const struct question *question, const char *subject,
                     const struct predefined *answers)
{
    AUTO_FREE protobuf_c_boolean *is_defined = calloc(question->count, sizeof *is_defined);
    AUTO_FREE const char **values = calloc(question->count, sizeof *values);
    if (!is_defined || !values)
        return;
    for (size_t i = 0; i < question->count; i++) {
        is_defined[i] = answers[i].is_defined;
        values[i] = answers[i].value ? answers[i].value : "";
    }
    Wire__Predefined kept = WIRE__PREDEFINED__INIT;
    kept.n_is_defined = kept.n_values = question->count;
    kept.is_defined = is_defined;
    kept.values = (char **)values;
    answers_keep(&kept.base, subject);
}

static char *subject_of(const struct traits *traits, const char *options, const char *text)
{
    return text_format("%jx %jx %s\n%s", (uintmax_t)answers_circumstances(),
                       (uintmax_t)traits->driver, options, text);
}

static bool find_out(const struct question *question, cl_device_id device,
                     struct predefined *answers)
{
    struct traits traits = local_read_traits(device);
    AUTO_FREE char *subject = subject_of(&traits, question->options, question->lines);
    if (subject && recall(question, subject, answers))
        return true;
    memset(answers, 0, question->count * sizeof *answers);
    bool answered = traits.shows_symbols && question->device_count == 1 &&
                    ask_by_compiling(question, device, answers);
    if (!answered) {
        memset(answers, 0, question->count * sizeof *answers);
        answered = ask_by_building(question, device, answers);
    }
    if (subject && answered)
        remember(question, subject, answers);
    return answered;
}

/* One build on a server stands for those of all the context's devices. */
static int ask_all(struct question *question, struct predefined *answers)
{
    size_t size = 0;
    local_driver.clGetContextInfo(question->context, CL_CONTEXT_DEVICES, 0, NULL, &size);
    AUTO_FREE cl_device_id *devices = calloc(1, size + sizeof *devices);
    AUTO_FREE struct predefined *others = calloc(question->count, sizeof *others);
    if (!devices || !others)
        return -ENOMEM;
    local_driver.clGetContextInfo(question->context, CL_CONTEXT_DEVICES, size, devices, NULL);
    question->device_count = size / sizeof *devices;
    bool answered = find_out(question, devices[0], answers);
    for (size_t i = 1; answered && i < question->device_count; i++) {
        memset(others, 0, question->count * sizeof *others);
        answered =
            find_out(question, devices[i], others) && agree(answers, others, question->count);
    }
    return answered ? 0 : -ENOTSUP;
}

static int keep(struct predefines *known, const struct question *question, const char *options,
                struct predefined *answers)
{
    if (!(options = arena_copy(&known->arena, options, strlen(options))))
        return -ENOMEM;
    for (size_t i = 0; i < question->count; i++) {
        const char *name = question->names[i]->text;
        if (!(answers[i].name = arena_copy(&known->arena, name, strlen(name))))
            return -ENOMEM;
        answers[i].options = options;
        answers[i].next = known->first;
        known->first = &answers[i];
    }
    return 0;
}

int predefined_ask(struct predefines *known, cl_context context, const char *options,
                   const struct name *names)
{
    size_t most = 0;
    for (const struct name *name = names; name; name = name->next)
        most++;
    AUTO_FREE const struct name **unknown = calloc(most + 1, sizeof *unknown);
    if (!unknown)
        return -ENOMEM;
    struct question question = {.context = context, .names = unknown, .arena = &known->arena};
    for (const struct name *name = names; name; name = name->next) {
        if (!predefined_find(known, options, name))
            unknown[question.count++] = name;
    }
    if (question.count == 0)
        return 0;

    /* Some compilers count their warnings on standard error. */
    question.options = text_format("%s-w", options);
    question.lines = write_lines(&question);
    struct predefined *answers = arena_allocate(&known->arena, question.count * sizeof *answers);
    int result =
        question.options && question.lines && answers ? ask_all(&question, answers) : -ENOMEM;
    free(question.options);
    free(question.lines);
    return result < 0 ? result : keep(known, &question, options, answers);
}

static enum denormals try_denormals(cl_context context, cl_device_id device)
{
    const char *source = "__kernel void eoffload_halve(__global int *number) {\n"
                         "*number = as_int(as_float(*number + 0x800000) * 0.5f) != 0; }\n";
    const cl_icd_dispatch *local = &local_driver;
    enum denormals found = DENORMALS_UNKNOWN;
    AUTO_FREE cl_int *number = calloc(1, VALUES_SIZE);
    cl_program program = local->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_kernel kernel = program && !local->clBuildProgram(program, 1, &device, NULL, NULL, NULL)
                           ? local->clCreateKernel(program, "eoffload_halve", NULL)
                           : NULL;
    if (number && kernel && run_teller(context, device, kernel, number))
        found = *number ? DENORMALS_KEPT : DENORMALS_FLUSHED;
    if (kernel)
        local->clReleaseKernel(kernel);
    if (program)
        local->clReleaseProgram(program);
    return found;
}

int predefined_ask_denormals(struct predefines *known, cl_context context, cl_device_id device)
{
    if (known->denormals != DENORMALS_UNKNOWN)
        return 0;
    struct traits traits = local_read_traits(device);
    AUTO_FREE char *subject = subject_of(&traits, "", "");
    if (!subject)
        return -ENOMEM;
    Wire__Denormals *kept = answers_recall(&wire__denormals__descriptor, subject);
    if (kept) {
        known->denormals = kept->are_flushed ? DENORMALS_FLUSHED : DENORMALS_KEPT;
        protobuf_c_message_free_unpacked(&kept->base, NULL);
        return 0;
    }
    if ((known->denormals = try_denormals(context, device)) == DENORMALS_UNKNOWN)
        return -ENOTSUP;
    Wire__Denormals answer = WIRE__DENORMALS__INIT;
    answer.are_flushed = known->denormals == DENORMALS_FLUSHED;
    answers_keep(&answer.base, subject);
    return 0;
}
