#include "wire/intel_gcm.h"

#if HAVE_INTEL_GCM

#define LINUX /* the header aligns its keys only then */
#include <dlfcn.h>
#include <intel-ipsec-mb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>

#define FIND(library, function) ((__typeof__(function) *)dlsym(library, #function))

struct intel_gcm {
    struct gcm_key_data key;
    struct gcm_context_data message;
    bool sealing;
};

/* Only its table of functions is used, so threads can share it. */
static IMB_MGR *manager;
static bool is_ready;

static __typeof__(alloc_mb_mgr) *allocate_manager;
static init_mb_mgr_t initialise_manager;

/* We ask glibc, and not the library, so that GLIBC_TUNABLES can mask what the processor has. */
static init_mb_mgr_t find_initialiser(void *library)
{
    /* For AVX512VL, glibc's macro shifts an int by 31, which is undefined. */
    if (CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
        CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512CD) &&
        __builtin_cpu_supports("avx512vl"))
        return FIND(library, init_mb_mgr_avx512);
    if (CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2))
        return FIND(library, init_mb_mgr_avx2);
    return FIND(library, init_mb_mgr_sse);
}

/* Linked in, the library would add 12 MB to every program. It is opened as we are loaded, since
 * another thread could wait for ever for a program that uses OpenCL in a constructor. */
__attribute__((constructor)) static void open_library(void)
{
    if (!CPU_FEATURE_ACTIVE(AES) || !CPU_FEATURE_ACTIVE(PCLMULQDQ) || !CPU_FEATURE_ACTIVE(SSE4_2))
        return;
    char name[32];
    snprintf(name, sizeof name, "libIPSec_MB.so.%d", IMB_VERSION_NUM >> 16);
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    /* The table's layout changes between versions. */
    if (library && FIND(library, imb_get_version)() == IMB_VERSION_NUM) {
        allocate_manager = FIND(library, alloc_mb_mgr);
        initialise_manager = find_initialiser(library);
    }
    dlerror();
}

static void make_manager(void)
{
    manager = allocate_manager ? allocate_manager(0) : NULL;
    if (manager)
        initialise_manager(manager);
    is_ready = manager && manager->imb_errno == 0;
}

bool intel_gcm_is_available(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_manager);
    return is_ready;
}

struct intel_gcm *intel_gcm_create(const uint8_t *key, bool sealing)
{
    struct intel_gcm *gcm = aligned_alloc(_Alignof(struct intel_gcm), sizeof *gcm);
    if (!gcm)
        return NULL;
    gcm->sealing = sealing;
    IMB_AES128_GCM_PRE(manager, key, &gcm->key);
    return gcm;
}

void intel_gcm_free(struct intel_gcm *gcm)
{
    if (gcm)
        explicit_bzero(gcm, sizeof *gcm);
    free(gcm);
}

void intel_gcm_begin(struct intel_gcm *gcm, const uint8_t *nonce, const uint8_t *header,
                     size_t size)
{
    IMB_AES128_GCM_INIT(manager, &gcm->key, &gcm->message, nonce, header, size);
}

void intel_gcm_transform(struct intel_gcm *gcm, uint8_t *output, const uint8_t *input, size_t size)
{
    if (gcm->sealing)
        IMB_AES128_GCM_ENC_UPDATE(manager, &gcm->key, &gcm->message, output, input, size);
    else
        IMB_AES128_GCM_DEC_UPDATE(manager, &gcm->key, &gcm->message, output, input, size);
}

void intel_gcm_end(struct intel_gcm *gcm, uint8_t *tag, size_t size)
{
    if (gcm->sealing)
        IMB_AES128_GCM_ENC_FINALIZE(manager, &gcm->key, &gcm->message, tag, size);
    else
        IMB_AES128_GCM_DEC_FINALIZE(manager, &gcm->key, &gcm->message, tag, size);
}

#endif
