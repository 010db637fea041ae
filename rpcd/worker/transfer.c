#include "rpcd/worker/transfer.h"

#include "common/hash.h"
#include "rpcd/worker/memo.h"
#include "rpcd/worker/region.h"

#include <endian.h>
#include <stdalign.h>
#include <string.h>

/* A range beyond this goes straight between the socket and a mapping. For less, waiting for the map
 * costs more than a copy does. */
#define LARGEST_STAGED_RANGE (64 * KIB)

#define LARGEST_PATTERN 128
#define COLOUR_SIZE 16

static const size_t corner[3];

static bool is_mapped(const struct region *region)
{
    return region->is_range && region->size > LARGEST_STAGED_RANGE;
}

static cl_int resolve(struct session *session, const Wire__Place *place, const Wire__Extent *extent,
                      struct queue **queue, struct region *region)
{
    cl_int code = timeline_begin(session, queue);
    return code != CL_SUCCESS ? code : region_resolve(session, place, extent, region);
}

/* Ends a command that wrote, or failed to write, to `region`. */
static cl_int note_written(struct session *session, cl_int code, const struct region *region,
                           struct work work)
{
    if (code != CL_SUCCESS) {
        free(work.staging);
        return code;
    }
    if (region->is_whole)
        memory_mend(region->memory);
    timeline_add(session, work);
    return CL_SUCCESS;
}

static cl_int spoil_unless_done(struct session *session, cl_int code, const Wire__Place *target)
{
    if (code != CL_SUCCESS && target)
        memory_spoil(session, target->memory);
    return code;
}

static cl_int enqueue_write(cl_command_queue queue, const struct region *to, struct work *work)
{
    cl_mem handle = to->memory->handle;
    if (to->memory->pixel_size)
        return clEnqueueWriteImage(queue, handle, CL_FALSE, to->origin, to->extent, 0, 0,
                                   work->staging, 0, NULL, &work->event);
    if (to->is_range)
        return clEnqueueWriteBuffer(queue, handle, CL_FALSE, to->offset, to->size, work->staging, 0,
                                    NULL, &work->event);
    return clEnqueueWriteBufferRect(queue, handle, CL_FALSE, to->origin, corner, to->extent,
                                    to->row_pitch, to->slice_pitch, 0, 0, work->staging, 0, NULL,
                                    &work->event);
}

/* Returns where the bytes of a write are to be put. */
static void *open_for_writing(struct session *session, cl_command_queue queue,
                              const struct region *to, cl_int *code)
{
    if (!is_mapped(to)) {
        void *staging = malloc(to->size);
        *code = staging ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
        return staging;
    }
    timeline_finish(session);
    return clEnqueueMapBuffer(queue, to->memory->handle, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                              to->offset, to->size, 0, NULL, NULL, code);
}

/* Returns whether all of the bytes came. What is to be cached takes a detour, as a mapping for
 * writing may not be read. */
static bool fill_write(struct session *session, const Wire__Write *request, const struct memo *memo,
                       void *target, size_t size)
{
    bool is_wanted = contents_want(&session->contents, request, size);
    AUTO_FREE void *copy = is_wanted && !memo ? malloc(size) : NULL;
    if (!memo && !peer_receive_bulk(session->peer, copy ? copy : target, size))
        return false;
    const void *source = memo ? memo->bytes : copy;
    if (source)
        memcpy(target, source, size);
    if (source && is_wanted) {
        peer_step_away(session->peer);
        contents_store(&session->contents, request->fingerprint, source, size);
        peer_come_back(session->peer);
    }
    return true;
}

static cl_int run_write(struct session *session, const Wire__Write *request)
{
    struct queue *queue;
    struct region to;
    void *bytes = NULL;
    cl_int code = resolve(session, request->target, request->extent, &queue, &to);
    struct memo *memo = NULL;
    if (code == CL_SUCCESS && request->memo)
        code = session_find(session, request->memo, OBJECT_MEMO, &memo);
    if (code == CL_SUCCESS &&
        (memo ? memo->size != to.size || request->size : request->size != to.size))
        code = session_fail(session, CL_INVALID_VALUE, "the write's size is not its region's");
    if (code == CL_SUCCESS)
        code = memory_prepare(session, queue, to.memory, to.is_whole);
    if (code == CL_SUCCESS)
        bytes = open_for_writing(session, queue->handle, &to, &code);

    if (code != CL_SUCCESS) {
        peer_receive_bulk(session->peer, NULL, request->size);
        return code;
    }
    bool complete = fill_write(session, request, memo, bytes, to.size);
    struct work work = {0};
    if (is_mapped(&to)) {
        code =
            clEnqueueUnmapMemObject(queue->handle, to.memory->handle, bytes, 0, NULL, &work.event);
    } else {
        work = (struct work){.staging = bytes, .staging_size = to.size};
        code = complete ? enqueue_write(queue->handle, &to, &work) : CL_OUT_OF_RESOURCES;
    }
    return note_written(session, code, &to, work);
}

cl_int transfer_write(struct session *session, const Wire__Write *request)
{
    return spoil_unless_done(session, run_write(session, request), request->target);
}

static cl_int enqueue_read(cl_command_queue queue, const struct region *from, void *staging,
                           cl_event *event)
{
    cl_mem handle = from->memory->handle;
    if (!staging)
        return CL_OUT_OF_HOST_MEMORY;
    if (from->memory->pixel_size)
        return clEnqueueReadImage(queue, handle, CL_FALSE, from->origin, from->extent, 0, 0,
                                  staging, 0, NULL, event);
    if (from->is_range)
        return clEnqueueReadBuffer(queue, handle, CL_FALSE, from->offset, from->size, staging, 0,
                                   NULL, event);
    return clEnqueueReadBufferRect(queue, handle, CL_FALSE, from->origin, corner, from->extent,
                                   from->row_pitch, from->slice_pitch, 0, 0, staging, 0, NULL,
                                   event);
}

/* Waits for the read, and sends its bytes if nothing before it has failed. */
static cl_int deliver(struct session *session, const struct region *from, const void *bytes,
                      cl_event event)
{
    timeline_add(session, (struct work){.event = event});
    timeline_finish(session);
    cl_int code = memory_check(session, from->memory);
    if (code != CL_SUCCESS)
        return code;

    uint64_t digest;
    size_t size = from->size;
    if (session->command->read->digest) {
        digest = htole64(hash_64(bytes, size));
        bytes = &digest;
        size = sizeof digest;
    }
    Wire__Data data = WIRE__DATA__INIT;
    data.size = size;
    data.progress = timeline_take_progress(&session->timeline);
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.sequence = session->command->sequence;
    reply.kind_case = WIRE__REPLY__KIND_DATA;
    reply.data = &data;
    peer_send_results(session->peer, &reply, bytes, size, size);
    return CL_SUCCESS;
}

static cl_int read_mapped(struct session *session, cl_command_queue queue,
                          const struct region *from)
{
    cl_int code;
    cl_event event;
    void *bytes = clEnqueueMapBuffer(queue, from->memory->handle, CL_FALSE, CL_MAP_READ,
                                     from->offset, from->size, 0, NULL, &event, &code);
    if (code != CL_SUCCESS)
        return code;
    code = deliver(session, from, bytes, event);
    if (clEnqueueUnmapMemObject(queue, from->memory->handle, bytes, 0, NULL, &event) == CL_SUCCESS)
        timeline_add_chore(session, (struct work){.event = event});
    return code;
}

cl_int transfer_read(struct session *session, const Wire__Read *request)
{
    struct queue *queue;
    struct region from;
    cl_int code = resolve(session, request->source, request->extent, &queue, &from);
    if (code == CL_SUCCESS)
        code = memory_prepare(session, queue, from.memory, false);
    if (code != CL_SUCCESS)
        return code;
    if (is_mapped(&from))
        return read_mapped(session, queue->handle, &from);

    AUTO_FREE void *staging = malloc(from.size);
    cl_event event;
    code = enqueue_read(queue->handle, &from, staging, &event);
    return code != CL_SUCCESS ? code : deliver(session, &from, staging, event);
}

/* Returns NULL unless the place is in an image. */
static const struct memory *image_at(const struct session *session, const Wire__Place *place)
{
    const struct object *object =
        place ? object_table_find(&session->objects, place->memory) : NULL;
    const struct memory *memory = (const struct memory *)object;
    return object && object->kind == OBJECT_MEMORY && memory->pixel_size ? memory : NULL;
}

/* The first gives the extent its unit. Against an image, a buffer is a plain range. */
static cl_int resolve_pair(struct session *session, const Wire__Extent *extent,
                           const Wire__Place *first_place, struct region *first,
                           const Wire__Place *second_place, struct region *second)
{
    cl_int code = region_resolve(session, first_place, extent, first);
    if (code != CL_SUCCESS)
        return code;
    Wire__Extent range = WIRE__EXTENT__INIT;
    range.width = first->size;
    bool mixed = image_at(session, first_place) && !image_at(session, second_place);
    code = region_resolve(session, second_place, mixed ? &range : extent, second);
    if (code == CL_SUCCESS && first->size != second->size)
        return CL_IMAGE_FORMAT_MISMATCH;
    return code;
}

/* OpenCL allows different pitches between two sub-buffers, but not within their buffer. */
static cl_int copy_by_detour(cl_command_queue queue, const struct region *from,
                             const struct region *to, cl_event *event)
{
    cl_int code;
    cl_mem buffer = to->memory->handle;
    cl_mem between = clCreateBuffer(to->memory->context->handle, 0, to->size, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    code = clEnqueueCopyBufferRect(queue, buffer, between, from->origin, corner, to->extent,
                                   from->row_pitch, from->slice_pitch, 0, 0, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueCopyBufferRect(queue, between, buffer, corner, to->origin, to->extent, 0, 0,
                                       to->row_pitch, to->slice_pitch, 0, NULL, event);
    clReleaseMemObject(between);
    return code;
}

static cl_int enqueue_copy(cl_command_queue queue, const struct region *from,
                           const struct region *to, cl_event *event)
{
    cl_mem source = from->memory->handle, target = to->memory->handle;
    if (from->memory->pixel_size && to->memory->pixel_size)
        return clEnqueueCopyImage(queue, source, target, from->origin, to->origin, to->extent, 0,
                                  NULL, event);
    if (from->memory->pixel_size)
        return clEnqueueCopyImageToBuffer(queue, source, target, from->origin, from->extent,
                                          to->offset, 0, NULL, event);
    if (to->memory->pixel_size)
        return clEnqueueCopyBufferToImage(queue, source, target, from->offset, to->origin,
                                          to->extent, 0, NULL, event);
    if (from->is_range && to->is_range)
        return clEnqueueCopyBuffer(queue, source, target, from->offset, to->offset, to->size, 0,
                                   NULL, event);
    if (source == target &&
        (from->row_pitch != to->row_pitch || from->slice_pitch != to->slice_pitch))
        return copy_by_detour(queue, from, to, event);
    return clEnqueueCopyBufferRect(queue, source, target, from->origin, to->origin, to->extent,
                                   from->row_pitch, from->slice_pitch, to->row_pitch,
                                   to->slice_pitch, 0, NULL, event);
}

static cl_int run_copy(struct session *session, const Wire__Copy *request)
{
    struct queue *queue;
    struct region from, to;
    cl_int code = timeline_begin(session, &queue);
    if (code == CL_SUCCESS && image_at(session, request->source))
        code = resolve_pair(session, request->extent, request->source, &from, request->target, &to);
    else if (code == CL_SUCCESS)
        code = resolve_pair(session, request->extent, request->target, &to, request->source, &from);
    if (code == CL_SUCCESS)
        code = memory_prepare(session, queue, from.memory, false);
    if (code == CL_SUCCESS)
        code = memory_prepare(session, queue, to.memory, to.is_whole);
    if (code != CL_SUCCESS)
        return code;
    struct work work = {0};
    code = enqueue_copy(queue->handle, &from, &to, &work.event);
    return note_written(session, code, &to, work);
}

cl_int transfer_copy(struct session *session, const Wire__Copy *request)
{
    return spoil_unless_done(session, run_copy(session, request), request->target);
}

struct pattern {
    alignas(LARGEST_PATTERN) uint8_t bytes[LARGEST_PATTERN]; /* drivers load it as a vector */
    size_t size;
};

/* Has the driver turn the colour into a pixel of the image's format. */
static cl_int make_pixel(const struct queue *queue, const struct memory *image,
                         struct pattern *pattern)
{
    static const size_t one[] = {1, 1, 1};
    const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 1};
    cl_int code;
    cl_mem pixel =
        clCreateImage(queue->context->handle, 0, &image->format, &description, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    code = clEnqueueFillImage(queue->handle, pixel, pattern->bytes, corner, one, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueReadImage(queue->handle, pixel, CL_TRUE, corner, one, 0, 0, pattern->bytes,
                                  0, NULL, NULL);
    clReleaseMemObject(pixel);
    pattern->size = image->pixel_size;
    return code;
}

static cl_int take_pattern(struct session *session, const struct queue *queue,
                           const Wire__Fill *request, const struct region *to,
                           struct pattern *pattern)
{
    const struct memory *image = image_at(session, request->target);
    size_t size = pattern->size = request->pattern.len;
    bool suits = image ? size == COLOUR_SIZE
                       : to->is_range && size > 0 && size <= LARGEST_PATTERN &&
                             to->offset % size == 0 && to->size % size == 0;
    if (!suits)
        return session_fail(session, CL_INVALID_VALUE, "the pattern does not suit the region");
    memcpy(pattern->bytes, request->pattern.data, size);
    return image && image->is_buffer_image ? make_pixel(queue, image, pattern) : CL_SUCCESS;
}

static cl_int run_fill(struct session *session, const Wire__Fill *request)
{
    struct queue *queue;
    struct region to;
    struct pattern pattern;
    cl_int code = resolve(session, request->target, request->extent, &queue, &to);
    if (code == CL_SUCCESS)
        code = take_pattern(session, queue, request, &to, &pattern);
    if (code == CL_SUCCESS)
        code = memory_prepare(session, queue, to.memory, to.is_whole);
    if (code != CL_SUCCESS)
        return code;

    struct work work = {0};
    if (to.memory->pixel_size)
        code = clEnqueueFillImage(queue->handle, to.memory->handle, pattern.bytes, to.origin,
                                  to.extent, 0, NULL, &work.event);
    else
        code = clEnqueueFillBuffer(queue->handle, to.memory->handle, pattern.bytes, pattern.size,
                                   to.offset, to.size, 0, NULL, &work.event);
    return note_written(session, code, &to, work);
}

cl_int transfer_fill(struct session *session, const Wire__Fill *request)
{
    return spoil_unless_done(session, run_fill(session, request), request->target);
}
