# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	html/data.c html/data.h \
	html/heap-map.c html/heap-map.h \
	html/html.c \
	html/pruned.c html/pruned.h

# They are joined in this order, and share one scope.
page_scripts = \
	html/page/format.js \
	html/page/link.js \
	html/page/dom.js \
	html/page/model.js \
	html/page/search.js \
	html/page/table.js \
	html/page/frames.js \
	html/page/flame.js \
	html/page/timeline.js \
	html/page/heap-map.js \
	html/page/overview.js \
	html/page/lists.js \
	html/page/stack.js \
	html/page/resident.js \
	html/page/compare.js \
	html/page/main.js

page_bytes = html/script.bytes html/style.bytes
BUILT_SOURCES += $(page_bytes)
CLEANFILES += $(page_bytes)
EXTRA_DIST += $(page_scripts) html/page/types.js html/page/jsconfig.json html/page/style.css

html/script.bytes: $(page_scripts)
html/style.bytes: html/page/style.css
$(page_bytes):
	$(AM_V_GEN)$(MKDIR_P) html && od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@
