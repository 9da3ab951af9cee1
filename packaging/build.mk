# SPDX-License-Identifier: GPL-2.0-or-later
# Installing, and making tarballs and packages. doc/installing.md and
# doc/internals/releasing.md describe the targets.

BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
# DKMS looks nowhere else, whatever the prefix.
DKMSDIR ?= /usr/src/oprofile-$(VERSION)

.PHONY: man check-folders install install-dkms uninstall uninstall-dkms dist distcheck deb check-deb

COMMANDS := opcontrol $(TOOLS)
MAN_PAGES := $(COMMANDS:%=$(BUILD)/man/%.1) $(BUILD)/man/daemonrc.5

man: $(MAN_PAGES)

# The folder is the builder's, so that "make clean" works after "sudo make install" has filled it.
all: | $(BUILD)/man
$(BUILD)/man:
	@mkdir -p $@

# Paths and options are to be copied, so no word is hyphenated. The macro .TH undoes scdoc's request.
$(BUILD)/man/%: doc/man/%.scd | $(BUILD)/man
	$(call say,MAN,$@)
	$(Q)scdoc <$< >$@ && sed -i '/^\.TH /{s/"OProfile"/"OProfile $(VERSION)"/; s/$$/\n.nr HY 0\n.nh/}' $@

# What is installed, as "HOW:SOURCE:DESTINATION". HOW is a mode, "link", or "fill" for a template.
into = $(foreach file,$(2),$(1):$(file):$(3)/$(notdir $(file:.in=)))
COMPLETIONS = $(DATADIR)/bash-completion/completions
# The pages link to each other and to the man pages' sources, so they keep their places.
MANUAL := README.md NEWS.md CONTRIBUTING.md $(wildcard doc/*.* doc/*/*.*)
LIBRARIES := liboprofile.so libopagent.so
# Root's PATH may lack the JDK that the agent was built with.
AGENT := $(if $(JVMTI_HEADER),$(BUILD)/lib/libjvmti_oprofile.so,$(wildcard $(BUILD)/lib/libjvmti_*.so))
INSTALLED = \
	$(call into,755,$(COMMANDS:%=$(BUILD)/bin/%),$(BINDIR)) \
	$(call into,755,$(LIBRARIES:%=$(BUILD)/lib/%.1),$(LIBDIR)) \
	$(foreach library,$(LIBRARIES),link:$(library).1:$(LIBDIR)/$(library)) \
	$(call into,755,$(AGENT),$(LIBDIR)/oprofile) \
	$(call into,fill,liboprofile/oprofile.pc.in,$(LIBDIR)/pkgconfig) \
	$(call into,644,$(wildcard include/oprofile/*.h),$(INCLUDEDIR)/oprofile) \
	$(call into,fill,packaging/oprofile.service.in,$(UNITDIR)) \
	$(foreach kind,sysusers tmpfiles,644:packaging/oprofile.$(kind):$(PREFIX)/lib/$(kind).d/oprofile.conf) \
	$(foreach section,1 5,$(call into,644,$(filter %.$(section),$(MAN_PAGES)),$(DATADIR)/man/man$(section))) \
	$(foreach file,$(MANUAL),644:$(file):$(DATADIR)/doc/oprofile/$(file)) \
	644:packaging/completion.bash:$(COMPLETIONS)/opreport \
	$(patsubst %,link:opreport:$(COMPLETIONS)/%,$(filter-out opreport,$(COMMANDS)))

DKMS_FILES = $(call into,fill,packaging/dkms.conf.in,$(DKMSDIR)) \
	$(foreach file,Kbuild $(wildcard $(addsuffix /*.[ch],kernel kernel/* unwind include/uapi)), \
		644:$(file):$(DKMSDIR)/$(file))

sources_of = $(foreach entry,$(filter-out link:%,$(1)),$(word 2,$(subst :, ,$(entry))))
destinations_of = $(foreach entry,$(1),"$$DESTDIR"$(word 3,$(subst :, ,$(entry))))

# The lists would fall apart at a space or a colon, and uninstalling would then remove other files.
check-folders: export FOLDERS = $(foreach name,PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR UNITDIR \
	DKMSDIR,$(name)=$(subst $() ,?,$($(name))))
check-folders:
	@set -f; for folder in $$FOLDERS; do \
		case $${folder#*=} in [!/]* | *[]:?*[\"\'\`\\\$$\&\|\;\<\>\(\)%]*) \
			echo "make: $${folder%%=*} must begin with / and hold no space, colon or shell" \
				"syntax; DESTDIR may" >&2; exit 1;; \
		esac; \
	done

FILL = sed -e 's|@VERSION@|$(VERSION)|g; s|@BINDIR@|$(BINDIR)|g' \
	-e 's|^prefix=.*|prefix=$(PREFIX)|; s|^libdir=.*|libdir=$(LIBDIR)|' \
	-e 's|^includedir=.*|includedir=$(INCLUDEDIR)|'

define install_files
	$(Q)umask 022 && printf '%s\n' $(1) | while IFS=: read -r how source destination; do \
		destination=$$DESTDIR$$destination && mkdir -p "$${destination%/*}" && \
		case $$how in \
		link) ln -sf "$$source" "$$destination" ;; \
		fill) rm -f "$$destination" && $(FILL) "$$source" >"$$destination" ;; \
		*) install -m $$how "$$source" "$$destination" ;; \
		esac || exit; \
	done
endef

# $(call remove_empty,FOLDER...)
remove_empty = for folder in $(1); do [ ! -d "$$DESTDIR$$folder" ] || \
	find "$$DESTDIR$$folder" -type d -empty -delete; done

# $(call if_live,COMMAND): only where the system looks for libraries and units is it told of them.
if_live = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX:/=)),[ "$$(id -u)" -ne 0 ] || $(1)))
WITHOUT_SYSTEMD := [ ! -d /run/systemd/system ]

install: check-folders $$(call sources_of,$$(INSTALLED))
	$(call install_files,$(INSTALLED))
	$(Q)$(call if_live,ldconfig)
	$(Q)$(call if_live,groupadd --system --force oprofile)
	$(Q)$(call if_live,$(WITHOUT_SYSTEMD) || systemd-tmpfiles --create oprofile.conf)
	$(Q)$(call if_live,$(WITHOUT_SYSTEMD) || systemctl daemon-reload)

uninstall: check-folders
	$(Q)$(call if_live,$(WITHOUT_SYSTEMD) || [ ! -e $(UNITDIR)/oprofile.service ] || \
		systemctl disable --now oprofile)
	$(Q)rm -f $(call destinations_of,$(INSTALLED)) "$$DESTDIR"$(LIBDIR)/oprofile/libjvmti_oprofile.so
	$(Q)$(call remove_empty,$(LIBDIR)/oprofile $(INCLUDEDIR)/oprofile $(DATADIR)/doc/oprofile)
	$(Q)$(call if_live,ldconfig)
	$(Q)$(call if_live,$(WITHOUT_SYSTEMD) || systemctl daemon-reload)

install-dkms: check-folders
	$(call install_files,$(DKMS_FILES))

uninstall-dkms: check-folders
	$(Q)rm -f $(call destinations_of,$(DKMS_FILES))
	$(Q)$(call remove_empty,$(DKMSDIR))

TARBALL := $(BUILD)/oprofile-$(VERSION).tar.gz

dist:
	@[ -e .git ] || { echo "make: dist packs a commit, so it needs a git checkout" >&2; exit 1; }
	$(call say,TAR,$(TARBALL))
	@mkdir -p $(BUILD)
	$(Q)[ -z "$$(git status --porcelain)" ] || echo "make: the tarball leaves out what is not committed" >&2
	$(Q)git archive --prefix=oprofile-$(VERSION)/ --output=$(TARBALL) HEAD

distcheck: dist
	$(Q)scripts/setup package
	$(Q)JOBS=$(JOBS) selftest/packaging/distcheck $(TARBALL)

# dpkg builds in a copy, since it writes into the tree and beside it.
DEB_TREE := $(BUILD)/deb/oprofile-$(VERSION)

deb:
	$(Q)scripts/setup package
	$(Q)rm -rf $(BUILD)/deb && mkdir -p $(DEB_TREE)
	$(Q)cp -a Makefile Kbuild COPYING $(filter-out doc/%,$(MANUAL)) doc include mk scripts \
		$(sort $(dir $(wildcard */build.mk */*.[ch]))) $(DEB_TREE)
	$(Q)cp -a packaging/debian $(DEB_TREE)
	$(Q)cd $(DEB_TREE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --jobs=$(JOBS)
	$(Q)rm -rf $(DEB_TREE) && ls $(BUILD)/deb/*.deb

check-deb: deb
	$(Q)selftest/packaging/check-deb $(BUILD)/deb
