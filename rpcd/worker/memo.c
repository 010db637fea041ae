#include "rpcd/worker/memo.h"

#include <inttypes.h>

static void destroy_memo(void *object)
{
    struct memo *memo = object;
    memo->session->memo_bytes -= memo->size;
    free(memo->bytes);
}

static cl_int create(struct session *session, const Wire__Keep *request)
{
    uint64_t limit = session->welcome->limits->memo_bytes;
    cl_int code = session_check_new(session, request->id);
    if (code != CL_SUCCESS)
        return code;
    if (request->new_size > limit - session->memo_bytes)
        return session_fail(session, CL_OUT_OF_RESOURCES,
                            "a client's memos may hold only %" PRIu64 " bytes", limit);
    uint8_t *bytes = request->digest.len
                         ? contents_take(&session->contents, request->digest, request->new_size)
                         : calloc(1, (size_t)request->new_size);
    if (!bytes && request->digest.len)
        return session_fail(session, CL_INVALID_VALUE, "no such content has been recalled");
    if (!bytes)
        return CL_OUT_OF_HOST_MEMORY;
    struct memo *memo = object_new(OBJECT_MEMO, sizeof *memo, destroy_memo);
    memo->session = session;
    memo->bytes = bytes;
    memo->size = (size_t)request->new_size;
    session->memo_bytes += memo->size;
    object_table_add(&session->objects, request->id, memo);
    return CL_SUCCESS;
}

cl_int memo_keep(struct session *session, const Wire__Keep *request)
{
    struct memo *memo = NULL;
    cl_int code = request->new_size ? create(session, request) : CL_SUCCESS;
    if (code == CL_SUCCESS)
        code = session_find(session, request->id, OBJECT_MEMO, &memo);

    /* Whatever fails, the bytes that follow must be taken off the stream. */
    for (size_t i = 0; i + 1 < request->n_runs; i += 2) {
        uint64_t offset = request->runs[i], size = request->runs[i + 1];
        if (code == CL_SUCCESS && (size > memo->size || offset > memo->size - size))
            code = session_fail(session, CL_INVALID_VALUE, "the run lies outside its memo");
        peer_receive_bulk(session->peer, code == CL_SUCCESS ? memo->bytes + offset : NULL, size);
    }
    if (code != CL_SUCCESS && memo)
        object_table_remove(&session->objects, request->id);
    return code;
}
