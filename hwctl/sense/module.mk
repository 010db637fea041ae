# Running and counting programs is an archive of its own, so that only the eoffload command needs
# libbpf.
$(eval $(call archive,$(LIBCOUNTER),$(filter-out %.bpf.o,$(call objects,$(addprefix hwctl/sense/,\
	call_*.c counter*.c exercises.c tracer_cost.c workloads.c)))))

BPF_CC ?= clang
BPFTOOL ?= $(firstword $(shell PATH="$$PATH:/usr/sbin" command -v bpftool) bpftool)
COUNTER_SKELETON := $(BUILD)/gen/hwctl/sense/counter.skeleton.h
GENERATED += $(COUNTER_SKELETON)

# The object is the same for every little-endian machine, so a cross build makes it with the build
# machine's headers. Version 2 of the instruction set is what Linux 5.7 compiles on all of them.
# The skeleton is marked as a system header, since it was not written to our warnings.
$(COUNTER_SKELETON): hwctl/sense/counter.bpf.c hwctl/sense/counter_shared.h
	@mkdir -p $(@D)
	@echo "BPF $<"
	$(Q)$(BPF_CC) -target bpfel -mcpu=v2 -O2 -g -fdebug-prefix-map=$(CURDIR)=. -Wall -Werror -I. \
		-idirafter /usr/include/$$(cc -print-multiarch) \
		-c $< -o $(@D)/counter.unlinked.o
	$(Q)$(BPFTOOL) gen object $(@D)/counter.bpf.o $(@D)/counter.unlinked.o
	$(Q)(echo '#pragma GCC system_header' && \
		$(BPFTOOL) gen skeleton $(@D)/counter.bpf.o name counter_ebpf) >$@
