# Compiler flags, and the helpers with which a module.mk declares what it builds.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

ifeq ($(origin CC),default)
CC := $(shell command -v ccache 2>/dev/null) cc
endif
CFLAGS ?= -O2 -g
# Debian's python3-* packages belong to this interpreter, whichever comes first on PATH.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
Q := $(if $(V),,@)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral -Wvla $(if $(WERROR),-Werror)
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1
SANITIZE_thread := -fsanitize=thread -O1 -g1
PROJECT_CPPFLAGS := -I. -I$(BUILD)/gen -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DCL_TARGET_OPENCL_VERSION=300 -DEOFFLOAD_VERSION='"$(VERSION)"'
PROJECT_CFLAGS := -std=c11 -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-fstack-protector-strong
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(WARNINGS) $(CFLAGS) \
	$(SANITIZE_$(SANITIZE))
LINK = $(CC) -pthread $(CFLAGS) $(SANITIZE_$(SANITIZE)) -Wl,--as-needed,--gc-sections,-z,relro,-z,now \
	$(LDFLAGS)

# What modules add to.
PRODUCTS :=       # built by `make`
UNIT_TESTS :=     # cmocka programs
TEST_PROGRAMS :=  # whatever else the tests need built
GENERATED :=      # generated headers, which must exist before anything is compiled or linted

# $(call objects,SOURCES): their object files.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

# $(call static,NAMES): links these libraries in, for code that lives in other people's processes.
static = -Wl,--push-state,-Bstatic $(addprefix -l,$(1)) -Wl,--pop-state

# $(eval $(call archive,FILE,OBJECTS))
define archive
$(1): $(2)
	@mkdir -p $$(@D)
	$(Q)rm -f $$@ && $(AR) rcs $$@ $$^
endef

# $(eval $(call program,FILE,OBJECTS AND ARCHIVES,LIBRARIES))
define program
$(1): $(2)
	@mkdir -p $$(@D)
	@echo "LD $$@"
	$(Q)$$(LINK) -o $$@ $$(filter %.o,$$^) -Wl,--start-group $$(filter %.a,$$^) -Wl,--end-group $(3)
endef

# $(eval $(call library,FILE,OBJECTS AND ARCHIVES,LIBRARIES)): exports only what is marked EXPORT.
library = $(call program,$(1),$(2),-shared -Xlinker --exclude-libs=ALL -Xlinker -zdefs \
	-Xlinker --wrap=stdin -Xlinker -soname=$(notdir $(1)) $(3))

# $(eval $(call unit_tests,DIRECTORY,OBJECTS AND ARCHIVES,LIBRARIES)): a program for each test_*.c.
define unit_tests
UNIT_TESTS += $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/test_*.c))
$(call program,$(BUILD)/$(1)/test_%,$(BUILD)/obj/$(1)/test_%.o $(2),$(3) -lcmocka)
endef

$(BUILD)/obj/%.o: %.c | generated
	@mkdir -p $(@D)
	@echo "CC $<"
	$(Q)$(COMPILE) -MMD -MP -c -o $@ $<

# The archives, named here because a module.mk may be read before the one that builds them.
LIBCOMMON := $(BUILD)/lib/libcommon.a
LIBWIRE := $(BUILD)/lib/libwire.a
LIBHWCTL := $(BUILD)/lib/libhwctl.a
LIBOFFLOAD_MODEL := $(BUILD)/lib/libpredictor-offload.a
LIBFPS_MODEL := $(BUILD)/lib/libpredictor-fps.a
LIBENERGY_MODEL := $(BUILD)/lib/libpredictor-energy.a
LIBCOUNTER := $(BUILD)/lib/libcounter.a
COUNTER_LIBS := $(call static,bpf seccomp) -lelf -lz
# common/no_stdin.c explains __wrap_stdin.
COMMON_LIBS := $(call static,inih jansson csv) -lm -u __wrap_stdin
# Debian 13's libcrypto.a needs zlib and zstd.
WIRE_LIBS := $(call static,ssl crypto z zstd protobuf-c lz4 xxhash) -ldl
