# The call counters are an archive of their own, so that only the eoffload command needs libbpf.
$(eval $(call archive,$(LIBCOUNTER),$(call objects,$(addprefix hwctl/sense/,\
	call_slots.c counter*.c tracer_cost.c))))
