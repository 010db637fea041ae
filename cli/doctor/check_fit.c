/* What will keep work local, by the differences between the two devices. */
#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"

#define SEE_REPORT "eoffload run says which kernels that concerns"

static unsigned check_limit(struct findings *findings, const char *address, const char *what,
                            uint64_t here, uint64_t there, const char *remedy)
{
    if (there < here)
        findings_add(findings, "fit", VERDICT_NOTE, remedy,
                     "%s allows %s of %ju, and this device %ju: launches that need more stay local",
                     address, what, (uintmax_t)there, (uintmax_t)here);
    return there < here;
}

static unsigned check_lack(struct findings *findings, const char *address, bool is_lacking,
                           const char *lack, const char *kernels)
{
    if (is_lacking)
        findings_add(findings, "fit", VERDICT_NOTE, SEE_REPORT, "%s %s: kernels that %s stay local",
                     address, lack, kernels);
    return is_lacking;
}

void check_fit(struct findings *findings, const char *address, const struct abilities *here,
               const struct abilities *there)
{
    const char *told = "programs that ask are told the lower limit; " SEE_REPORT;
    unsigned notes = check_limit(findings, address, "a work-group", here->work_group_size,
                                 there->work_group_size, told);
    notes += check_limit(findings, address, "local memory, in bytes,", here->local_memory,
                         there->local_memory, told);
    notes += check_limit(findings, address, "a memory object, in bytes,", here->largest_allocation,
                         there->largest_allocation, "see rpcd's --max-memory");
    notes += check_lack(findings, address, here->has_images && !there->has_images, "has no images",
                        "use them");
    notes += check_lack(findings, address, here->has_doubles && !there->has_doubles,
                        "has no doubles", "use them");
    notes += check_lack(findings, address, here->has_halves && !there->has_halves,
                        "has no half precision", "use it");
    notes += check_lack(findings, address, here->keeps_denormals && !there->keeps_denormals,
                        "flushes denormals", "use floats without -cl-denorms-are-zero");
    notes += check_lack(findings, address, here->address_bits != there->address_bits,
                        "has addresses of another size", "depend on that");
    notes += check_lack(findings, address, here->is_gpu && !there->is_gpu, "is no GPU",
                        "count on lock-step");
    if (notes == 0)
        findings_add(findings, "fit", VERDICT_OK, NULL,
                     "%s has all the limits and arithmetic of the local device", address);
}
