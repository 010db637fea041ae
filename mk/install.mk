# `make install` and `make uninstall`. Modules list their files in INSTALL_BIN and INSTALL_LIB.

BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib

.PHONY: install uninstall

install: all
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $(INSTALL_BIN)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(INSTALL_LIB)

uninstall:
	rm -f $(addprefix $(DESTDIR)$(BINDIR)/,$(notdir $(INSTALL_BIN)))
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,$(notdir $(INSTALL_LIB)))
