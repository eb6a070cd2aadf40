# SPDX-License-Identifier: GPL-3.0-or-later
examples = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/examples/,*.c */*.c */Makefile)))
EXTRA_DIST = man

if BUILD_PLUGIN
man7_MANS = man/memprof-plugin.7
endif
if BUILD_RUNTIME
man3_MANS = man/memprof.3
endif

if BUILD_TOOL
dist_doc_DATA = $(wildcard $(srcdir)/*.md)
nobase_dist_doc_DATA = $(examples)
imagesdir = $(docdir)/images
dist_images_DATA = $(wildcard $(srcdir)/images/*)
endif

if BUILD_COMMAND_PAGES
all-local: man1/made
man1/made: ../tools/memprof $(srcdir)/man/make-pages $(srcdir)/man/memprof.h2m
	$(AM_V_GEN)rm -rf man1 && $(SHELL) $(srcdir)/man/make-pages ../tools/memprof man1 && touch $@

install-data-local: man1/made
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1'
	$(INSTALL_DATA) man1/*.1 '$(DESTDIR)$(mandir)/man1'

uninstall-local:
	rm -f '$(DESTDIR)$(mandir)'/man1/memprof.1 '$(DESTDIR)$(mandir)'/man1/memprof-*.1

clean-local:
	rm -rf man1
endif
