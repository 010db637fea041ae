# Installing and packaging. Modules list their files in INSTALL_BIN, INSTALL_LIB and INSTALL_LIBEXEC.

# The programs and libraries find each other as ../bin and so on, so these move only with PREFIX.
BINDIR := $(PREFIX)/bin
LIBDIR := $(PREFIX)/lib
LIBEXECDIR := $(PREFIX)/libexec/eoffload
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system

.PHONY: install uninstall deb test-debian-13

MAN_PAGES := $(addprefix $(BUILD)/man/,eoffload.1 rpcd.8 hwctld.8)

$(BUILD)/man/%.1: $(BUILD)/% packaging/%.man packaging/make/make-man
	@mkdir -p $(@D)
	$(Q)packaging/make/make-man $< 1 packaging/$*.man >$@
$(BUILD)/man/%.8: $(BUILD)/% packaging/%.man packaging/make/make-man
	@mkdir -p $(@D)
	$(Q)packaging/make/make-man $< 8 packaging/$*.man >$@

# FILE:FOLDER. A file that ends in .in has its @NAMES@ filled in.
INSTALL_DATA := \
	$(addsuffix :$(LIBDIR),$(INSTALL_LIB)) \
	$(BUILD)/man/eoffload.1:$(DATADIR)/man/man1 \
	$(BUILD)/man/rpcd.8:$(DATADIR)/man/man8 \
	$(BUILD)/man/hwctld.8:$(DATADIR)/man/man8 \
	hwctl/hwctl.h:$(PREFIX)/include \
	packaging/hwctl.pc.in:$(LIBDIR)/pkgconfig \
	packaging/eoffload.icd.in:$(DATADIR)/eoffload \
	packaging/config.ini:$(DATADIR)/eoffload \
	$(addsuffix :$(DATADIR)/bash-completion/completions,$(wildcard packaging/completion/*)) \
	packaging/rpcd.service.in:$(UNITDIR) \
	packaging/hwctld.service.in:$(UNITDIR) \
	packaging/sysusers/eoffload.conf:$(LIBDIR)/sysusers.d \
	packaging/sysusers/eoffload-server.conf:$(LIBDIR)/sysusers.d \
	$(addsuffix :$(DATADIR)/doc/eoffload,README.md predictor/energy/machine/NOTICES.txt) \
	$(addsuffix :$(DATADIR)/doc/eoffload/docs,$(wildcard docs/*.*))

source_of = $(word 1,$(subst :, ,$(1)))
folder_of = $(DESTDIR)$(word 2,$(subst :, ,$(1)))
target_of = $(call folder_of,$(1))/$(patsubst %.in,%,$(notdir $(call source_of,$(1))))

define install_data
	$(Q)install -D -m 644 $(call source_of,$(1)) $(call target_of,$(1))
	$(if $(filter %.in,$(call source_of,$(1))),$(Q)sed -i -e 's|@PREFIX@|$(PREFIX)|g' \
		-e 's|@VERSION@|$(VERSION)|g' $(call target_of,$(1)))

endef

# A bare LD_PRELOAD=libeoffload.so is found through the linker's cache.
REFRESH_LINKER_CACHE = $(if $(DESTDIR),,$(Q)[ "$$(id -u)" -ne 0 ] || PATH="$$PATH:/sbin" ldconfig)

install: all $(MAN_PAGES)
	$(Q)install -D -m 755 -t $(DESTDIR)$(BINDIR) $(INSTALL_BIN)
	$(Q)install -D -m 755 -t $(DESTDIR)$(LIBEXECDIR) $(INSTALL_LIBEXEC)
	$(foreach item,$(INSTALL_DATA),$(call install_data,$(item)))
	$(Q)ln -sf libhwctl.so.1 $(DESTDIR)$(LIBDIR)/libhwctl.so
	$(REFRESH_LINKER_CACHE)
	@echo "Installed into $(DESTDIR)$(PREFIX)"

uninstall:
	$(Q)rm -f $(addprefix $(DESTDIR)$(BINDIR)/,$(notdir $(INSTALL_BIN))) \
		$(addprefix $(DESTDIR)$(LIBEXECDIR)/,$(notdir $(INSTALL_LIBEXEC))) \
		$(foreach item,$(INSTALL_DATA),$(call target_of,$(item))) $(DESTDIR)$(LIBDIR)/libhwctl.so
	$(Q)rmdir $(addprefix $(DESTDIR)$(DATADIR)/,eoffload doc/eoffload/docs doc/eoffload) \
		$(DESTDIR)$(LIBEXECDIR) 2>/dev/null || true
	$(REFRESH_LINKER_CACHE)

deb:
	@scripts/install-packages build deb
	@packaging/make/make-deb $(VERSION) $(BUILD)/deb

# The README's two commands, the packages, and ffmpeg from PoCL to Intel's runtime. Needs root.
test-debian-13: intel-driver
	@scripts/install-packages chroot
	packaging/make/try-debian trixie build-trixie 'make demo && make test && make deb && \
		make check SELECT_=more_drivers TESTS="tests/conformance -k pocl-intel-ffmpeg"'
