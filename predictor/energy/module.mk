# The offload scheduler starts from the same figures for the machine.
MACHINE_OBJECTS := $(call objects,predictor/energy/machine/*.c)
$(LIBOFFLOAD_MODEL): $(MACHINE_OBJECTS)
$(eval $(call archive,$(LIBENERGY_MODEL),$(call objects,predictor/energy/*.c) $(MACHINE_OBJECTS)))
$(BUILD)/obj/predictor/energy/machine/processors.o: predictor/energy/machine/processors.txt
$(BUILD)/obj/predictor/energy/model_file.o: $(wildcard predictor/energy/models/*.json)

$(eval $(call unit_tests,tests/energy,$(LIBENERGY_MODEL) $(LIBOFFLOAD_MODEL) $(LIBCOUNTER) \
	$(LIBCOMMON),$(COUNTER_LIBS) -llapacke $(COMMON_LIBS)))

FUZZ_PARTS_energy := $(LIBENERGY_MODEL)
$(BUILD)/tests/fuzz/fuzz_energy: private LDFLAGS += -Wl,--push-state,--no-as-needed -llapacke -Wl,--pop-state

TEST_PROGRAMS += $(BUILD)/tests/energy/caller
# It runs under a tracer or strace, where a sanitizer's runtime would fail or add calls.
$(BUILD)/tests/energy/caller: $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(WARNINGS) $(CFLAGS) -o $@ $<

SERVERS := $(BUILD)/bench/energy/servers
TEST_PROGRAMS += $(SERVERS)
$(eval $(call program,$(SERVERS),$(call objects,bench/energy/servers.c) $(LIBENERGY_MODEL) \
	$(LIBCOMMON),-llapacke $(COMMON_LIBS)))

# The measurements of a phone and of whole machines; docs/energy-method.md says whose they are.
ENERGY_DATA ?= ../shared/data/energy
MACHINE_DATA ?= ../shared/data/machines
TRAIN_BUILT_IN = $(BUILD)/eoffload energy train $(ENERGY_DATA)/greenoracle.csv \
	$(ENERGY_DATA)/greenscaler.csv --device 'a Galaxy Nexus (a 2011 phone, screen on)' \
	--credit 'Fitted to GreenMiner measurements by Chowdhury and Hindle (GreenOracle, MSR 2016) \
	and by Chowdhury, Borle, Romansky and Hindle (GreenScaler, EMSE 2019)'

.PHONY: energy-models bench-energy

# The law is fitted on what the new catalogue recognises.
energy-models: $(BUILD)/eoffload $(SERVERS)
	$(SERVERS) catalogue $(MACHINE_DATA)/processors.csv >$(BUILD)/processors.txt
	mv $(BUILD)/processors.txt predictor/energy/machine/
	$(MAKE) $(SERVERS)
	$(SERVERS) fit $(MACHINE_DATA)/servers.csv >$(BUILD)/servers.inc
	mv $(BUILD)/servers.inc predictor/energy/machine/
	$(TRAIN_BUILT_IN) -o predictor/energy/models/phone.json
	$(TRAIN_BUILT_IN) --paper -o predictor/energy/models/paper.json

bench-energy: $(BUILD)/eoffload $(SERVERS)
	@scripts/install-packages test bench-energy
	ENERGY_DATA=$(ENERGY_DATA) MACHINE_DATA=$(MACHINE_DATA) $(PYTHON) -m bench.energy $(PARTS)
