#include "preload/opencl/engine/leftovers.h"

#include "common/list.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/mappings.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/source/recipe.h"
#include "preload/opencl/state/kernel.h"
#include "preload/opencl/state/memory.h"
#include "preload/opencl/state/sampler.h"

/* A build keeps its text, the server's answer, and what was found in them. */
#define BUILD_BYTES (16 * KIB)
#define BUILD_BYTES_PER_TEXT_BYTE 2

void leftovers_add_memory(struct memory *memory)
{
    mappings_forget(memory);
    memory->root->readers--;
    if (memory->parent)
        remote_abandon(&memory->context->servers, &memory->remote, sizeof *memory);
}

void leftovers_add_sampler(struct sampler *sampler)
{
    remote_abandon(&sampler->context->servers, &sampler->remote, sizeof *sampler);
}

void leftovers_add_kernel(struct kernel *kernel)
{
    if (kernel)
        remote_abandon(&kernel->context->servers, &kernel->remote,
                       sizeof *kernel + kernel->argument_count * sizeof *kernel->slots);
}

void leftovers_add_build(struct build *build)
{
    if (!build)
        return;
    size_t bytes = BUILD_BYTES + BUILD_BYTES_PER_TEXT_BYTE * recipe_size(build->recipe);
    for (size_t index = 0; index < MOST_SERVERS; index++)
        remote_abandon(build->servers, &build->copies[index], bytes);
}

void leftovers_set_aside(struct context *context)
{
    struct journal *journal = &context->journal;
    bool has_any = atomic_exchange(&context->servers.has_abandoned, false);
    list_for_each (struct memory, root, &journal->roots, coherence.named) {
        if (memory_is_wanted(root))
            continue;
        journal_set_aside(journal, root, root->stored ? root->shape.size : sizeof *root);
        has_any = true;
    }
    if (has_any && context->flight.server)
        journal->released_bytes += server_drop_abandoned(context->flight.server);
}
