#include "preload/opencl/stub/rebind.h"

#include "common/macros.h"
#include "preload/opencl/stub/entries.h"

#include <link.h>
#include <stdbool.h>
#include <sys/mman.h>

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

struct object {
    const struct dl_phdr_info *info;
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * symbols;
    const char *names;
};

static void *at(uintptr_t address)
{
    return (void *)address;
}

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *info, ElfW(Word) type)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == type)
            return &info->dlpi_phdr[i];
    }
    return NULL;
}

static uintptr_t value_of(const struct object *object, long tag)
{
    for (const ElfW(Dyn) *item = object->dynamic; item->d_tag != DT_NULL; item++) {
        if (item->d_tag == tag)
            return item->d_un.d_val;
    }
    return 0;
}

/* The dynamic linker has added the base to these, except where the section is read-only. */
static void *address_of(const struct object *object, long tag)
{
    uintptr_t value = value_of(object, tag), base = object->info->dlpi_addr;
    return at(value && value < base ? value + base : value);
}

static void store(const struct dl_phdr_info *info, uintptr_t slot, uintptr_t value)
{
    uintptr_t page_size = (uintptr_t)getpagesize(), page = slot & -page_size;
    const ElfW(Phdr) *relro = find_segment(info, PT_GNU_RELRO);
    uintptr_t start = relro ? info->dlpi_addr + relro->p_vaddr : 0;
    bool is_sealed =
        relro && page >= (start & -page_size) && page < ((start + relro->p_memsz) & -page_size);
    if (is_sealed && mprotect(at(page), page_size, PROT_READ | PROT_WRITE) < 0)
        return;
    memcpy(at(slot), &value, sizeof value);
    if (is_sealed)
        mprotect(at(page), page_size, PROT_READ);
}

/* Both kinds of relocation begin alike. The first `skipped` have no symbol. */
static void rebind_table(const struct object *object, long tag, size_t size, size_t stride,
                         size_t skipped)
{
    const char *table = address_of(object, tag);
    uintptr_t base = object->info->dlpi_addr;
    for (size_t offset = skipped * stride; table && offset < size; offset += stride) {
        const ElfW(Rel) *relocation = (const void *)(table + offset);
        const ElfW(Sym) *symbol = &object->symbols[SYMBOL_OF(relocation->r_info)];
        if (symbol->st_shndx == SHN_UNDEF || ELF32_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        const char *name = object->names + symbol->st_name;
        if (name[0] == 'c' && name[1] == 'l' && entries_find(name))
            store(object->info, base + relocation->r_offset, base + symbol->st_value);
    }
}

/* The stub is linked with -Bsymbolic, so it has nothing to change. */
static int rebind_object(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *context)
{
    const ElfW(Phdr) *dynamic = find_segment(info, PT_DYNAMIC);
    if (!dynamic)
        return 0;
    struct object object = {info, .dynamic = at(info->dlpi_addr + dynamic->p_vaddr)};
    object.symbols = address_of(&object, DT_SYMTAB);
    object.names = address_of(&object, DT_STRTAB);
    if (!object.symbols || !object.names || value_of(&object, DT_FLAGS) & DF_TEXTREL)
        return 0;
    size_t with_addend = sizeof(ElfW(Rela)), without = sizeof(ElfW(Rel));
    rebind_table(&object, DT_RELA, value_of(&object, DT_RELASZ), with_addend,
                 value_of(&object, DT_RELACOUNT));
    rebind_table(&object, DT_REL, value_of(&object, DT_RELSZ), without,
                 value_of(&object, DT_RELCOUNT));
    rebind_table(&object, DT_JMPREL, value_of(&object, DT_PLTRELSZ),
                 value_of(&object, DT_PLTREL) == DT_RELA ? with_addend : without, 0);
    return 0;
}

void rebind_own_calls(void)
{
    dl_iterate_phdr(rebind_object, NULL);
}
